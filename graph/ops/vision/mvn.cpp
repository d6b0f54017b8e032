#include "graph/ops/vision/mvn.hpp"

#include "graph/ops/elementwise.hpp"
#include "graph/ops/reduction.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe::graph {
namespace {

Value MeanOfGroups(Value x, const Shape& groups) {
  const int64_t group_size = x.count() == 0 ? 1 : x.count() / groups.count();
  return (1.0 / group_size) * SumTo(x, groups);
}

// x, x - mean, divisor -> (x - mean) / divisor. The gradient of x takes in how the others move with
// it.
class DivideByDeviationOp final : public Operation {
 public:
  const char* name() const override { return "DivideByDeviation"; }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override { return {kernels::Divide(x.context(), x[1], x[2])}; }
  Values Gradient(const Backprop& node) const override {
    const Value y = node.y[0];
    const Value dy = node.dy[0];
    const Value divisor = node.x[2];
    const Value projection = MeanOfGroups(y * dy, divisor.shape());
    const Value centred = SubtractMean(dy, divisor.shape());
    return {(centred - y * projection) / divisor};
  }
};

}  // namespace

Value SubtractMean(Value x, const Shape& groups) {
  // The second time takes out what rounding left of a large mean.
  const Value distances = x - MeanOfGroups(x, groups);
  return distances - MeanOfGroups(distances, groups);
}

Value MeanVarianceNormalization(Value x, const Shape& groups, double eps) {
  const Value centred = SubtractMean(x, groups);
  const Value deviation = Pow(MeanOfGroups(centred * centred, groups), 0.5);
  return Apply<DivideByDeviationOp>({x, centred, deviation + eps});
}

}  // namespace caffe::graph
