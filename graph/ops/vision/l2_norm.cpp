#include "graph/ops/vision/l2_norm.hpp"

#include "base/check.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/reduction.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/channel_dots.hpp"

namespace caffe::graph {
namespace {

// a, b: (N, C, ...) -> (N, 1, ...).
class ChannelDotsOp final : public Operation {
 public:
  const char* name() const override { return "ChannelDots"; }
  Types Infer(const Values& x) const override {
    return {{x[0].shape().With(1, 1), x[0].element()}};
  }
  Tensors Run(const Call& x) const override {
    return {kernels::ChannelDots(x.context(), x[0], x[1])};
  }
};

// The sums of a * b over what each norm covers.
Value DotsTo(Value a, Value b, const Shape& norms) {
  return SumTo(Apply<ChannelDotsOp>({a, b}), norms);
}

// x, factors, the inverse norms of x -> their product. The gradient of x takes in how the norms
// move with it. It computes the unit vectors again, which the rule of a product would keep.
class ScaleUnitVectorsOp final : public Operation {
 public:
  const char* name() const override { return "ScaleUnitVectors"; }
  Types Infer(const Values& x) const override {
    DOPPIO_REQUIRE(BroadcastShapes(x[0].shape(), x[1].shape()) == x[0].shape(),
                   "factors of {} do not fit an input of {}.", x[1].shape(), x[0].shape());
    return {x[0].type()};
  }
  Tensors Run(const Call& x) const override {
    return {kernels::Multiply(x.context(), kernels::Multiply(x.context(), x[0], x[2]), x[1])};
  }
  Values Gradient(const Backprop& node) const override {
    const Value factors = node.x[1];
    const Value inverse_norms = node.x[2];
    const Value dy = node.dy[0];
    const Value unit = node.x[0] * inverse_norms;
    const Value d_factors = SumTo(unit * dy, factors.shape());
    // Only the part of the gradient that is perpendicular to a unit vector turns it.
    const Value d_unit = dy * factors;
    const Value parallel = unit * DotsTo(unit, d_unit, inverse_norms.shape());
    return {(d_unit - parallel) * inverse_norms, d_factors};
  }
};

}  // namespace

Value L2Normalization(Value x, Value factors, bool across_spatial, double eps) {
  DOPPIO_REQUIRE(x.rank() >= 2, "an input of {} has no channels to normalize.", x.shape());
  const Shape norms =
      across_spatial ? Shape::Filled(x.rank(), 1).With(0, x.size(0)) : x.shape().With(1, 1);
  const kernels::Elementwise inverse_root(kernels::Elementwise::kPower, 1, eps, -0.5);
  return Apply<ScaleUnitVectorsOp>({x, factors, Map(inverse_root, DotsTo(x, x, norms))});
}

}  // namespace caffe::graph
