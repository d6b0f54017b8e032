#include "graph/ops/reduction.hpp"

#include "base/check.hpp"
#include "graph/ops/shape.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe::graph {

Value SumTo(Value x, const Shape& shape) {
  return x.shape() == shape ? x : Apply<ReduceSumOp>({x}, shape);
}

Value SumFrom(Value x, int first_axis) {
  const Shape kept = x.shape().Sub(0, first_axis);
  return Reshape(SumTo(x, Shape(kept).Append(Shape::Filled(x.rank() - first_axis, 1))), kept);
}

Types ReduceSumOp::Infer(const Values& x) const {
  DOPPIO_REQUIRE(BroadcastShapes(shape_, x[0].shape()) == x[0].shape(), "cannot sum {} to {}.",
                 x[0].shape(), shape_);
  return {{shape_, x[0].element()}};
}

Tensors ReduceSumOp::Run(const Call& x) const {
  return {kernels::SumTo(x.context(), x[0], shape_)};
}

Values ReduceSumOp::Gradient(const Backprop& node) const {
  return {Expand(node.dy[0], node.x[0].shape())};
}

}  // namespace caffe::graph
