#include "graph/ops/indexing/top_k.hpp"

#include <climits>

#include "base/check.hpp"
#include "kernels/indexing.hpp"

namespace caffe::graph {
namespace {

class TopKOp final : public Operation {
 public:
  TopKOp(int axis, int64_t k) : axis_(axis), k_(k) {}

  const char* name() const override { return "TopK"; }
  std::string attributes() const override { return fmt::format("axis={} k={}", axis_, k_); }
  Types Infer(const Values& x) const override {
    DOPPIO_REQUIRE(k_ >= 1 && k_ <= x[0].size(axis_) && x[0].size(axis_) <= INT_MAX,
                   "cannot find the {} largest along axis {} of {}.", k_, axis_, x[0].shape());
    const Shape shape = x[0].shape().With(axis_, k_);
    return {{shape, x[0].element()}, {shape, ElementType::kInt32}};
  }
  Tensors Run(const Call& x) const override {
    const kernels::Maximum best = kernels::TopK(x.context(), x[0], axis_, k_);
    return {best.value, best.choice};
  }
  Values Gradient(const Backprop& node) const override { return {}; }

 private:
  int axis_;
  int64_t k_;
};

}  // namespace

Ranking TopK(Value x, int axis, int64_t k) {
  const Values best = ApplyAll<TopKOp>({x}, x.shape().Axis(axis), k);
  return {best[0], best[1]};
}

}  // namespace caffe::graph
