#include "graph/ops/centers/centers.hpp"

#include "base/check.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/indexing/gather.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/indexing.hpp"

namespace caffe::graph {
namespace {

class OffsetsFromCentersOp final : public Operation {
 public:
  const char* name() const override { return "OffsetsFromCenters"; }
  Types Infer(const Values& x) const override {
    DOPPIO_REQUIRE(x[kCenters].rank() == 2 && x[kLabels].rank() == 1 &&
                       x[kItems].shape() == x[kCenters].shape().With(0, x[kLabels].count()),
                   "items of {}, centers of {} and labels of {} do not fit.", x[kItems].shape(),
                   x[kCenters].shape(), x[kLabels].shape());
    return {x[kItems].type()};
  }
  Tensors Run(const Call& x) const override {
    const Tensor own = kernels::Gather(x.context(), x[kCenters], x[kLabels]);
    return {kernels::Subtract(x.context(), x[kItems], own)};
  }
  Values Gradient(const Backprop& node) const override {
    const Value offsets = node.y[0];
    const Value labels = node.x[kLabels];
    const int64_t classes = node.x[kCenters].size(0);
    const Value counts = ScatterAdd(Full(offsets, {labels.count(), 1}, 1), labels, classes);
    return {node.dy[0], ScatterAdd(-offsets / (Gather(counts, labels) + 1), labels, classes)};
  }

 private:
  enum Input { kItems, kCenters, kLabels };
};

}  // namespace

Value OffsetsFromCenters(Value x, Value centers, Value labels) {
  return Apply<OffsetsFromCentersOp>({x, centers, labels});
}

}  // namespace caffe::graph
