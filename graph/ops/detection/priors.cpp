#include "graph/ops/detection/priors.hpp"

#include <memory>
#include <utility>

namespace caffe::graph {
namespace {

class PriorBoxesOp final : public Operation {
 public:
  PriorBoxesOp(kernels::PriorGrid grid, ElementType element)
      : grid_(std::move(grid)), element_(element) {}

  const char* name() const override { return "PriorBoxes"; }
  Types Infer(const Values& x) const override {
    const Shape corners = {grid_.rows, grid_.columns, static_cast<int64_t>(grid_.cell.size()), 4};
    return {{{1, 2, corners.count()}, element_}};
  }
  Tensors Run(const Call& x) const override {
    return {kernels::PriorBoxes(x.context(), grid_, element_)};
  }

 private:
  kernels::PriorGrid grid_;
  ElementType element_;
};

}  // namespace

Value PriorBoxes(Value like, const kernels::PriorGrid& grid) {
  return like.graph().Add(std::make_shared<PriorBoxesOp>(grid, like.element()), {}).front();
}

}  // namespace caffe::graph
