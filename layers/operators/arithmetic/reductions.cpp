// Operators that reduce a tensor over some axes, or run along one.
#include "graph/ops/reducing/reductions.hpp"

#include <algorithm>

#include "graph/ops/constant.hpp"
#include "graph/ops/reducing/cumulative.hpp"
#include "graph/ops/reducing/exponentials.hpp"
#include "graph/ops/sequence/softmax.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/typed/arithmetic.hpp"
#include "graph/ops/typed/conversion.hpp"
#include "graph/ops/typed/functions.hpp"
#include "graph/ops/typed/logic.hpp"
#include "layers/operators/arithmetic/operands.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

Shape AxesToReduce(const Node& node) {
  const int rank = node.input(0).rank();
  // An empty list says nothing more at run time than its shape does now.
  if (node.has_input(1) && node.input(1).count() > 0) {
    // ONNX Runtime lets an axis be named twice.
    Shape axes;
    for (const int64_t axis : node.ReadInts(1)) {
      if (std::count(axes.begin(), axes.end(), AxisOf(axis, rank)) == 0) {
        axes.Append(AxisOf(axis, rank));
      }
    }
    return axes;
  }
  return node.Flag("noop_with_empty_axes") ? Shape() : AxesOf(FirstAxes(rank), rank);
}

// Removes the reduced axes, unless the node keeps them.
Value WithKeptAxes(const Node& node, Value y, const Shape& axes) {
  Shape shape;
  for (int axis = 0; axis < y.rank(); ++axis) {
    if (node.Flag("keepdims", true) || std::count(axes.begin(), axes.end(), axis) == 0) {
      shape.Append(y.size(axis));
    }
  }
  return graph::Reshape(y, shape);
}

template <Value (*kReduce)(Value, const Shape&)>
Values LowerReduction(const Node& node) {
  const Shape axes = AxesToReduce(node);
  return {WithKeptAxes(node, kReduce(NumberInput(node), axes), axes)};
}

template <Value (*kReduce)(Value, const Shape&)>
Values LowerRealReduction(const Node& node) {
  const Shape axes = AxesToReduce(node);
  return {WithKeptAxes(
      node, ComputeInFloatingPoint(node, [&](Value x) { return kReduce(x, axes); }), axes)};
}

Values LowerReduceL1(const Node& node) {
  const Shape axes = AxesToReduce(node);
  return {WithKeptAxes(node, graph::ReduceSum(AbsoluteValue(node, NumberInput(node)), axes), axes)};
}

Value SumOfSquares(Value x, const Shape& axes) { return graph::ReduceSum(graph::Mul(x, x), axes); }

// Where it is 0, so is its gradient, as in PyTorch.
Value EuclideanNorm(Value x, const Shape& axes) {
  const Value sum = SumOfSquares(x, axes);
  const Value zero = graph::Full(x, {}, 0);
  return graph::Sqrt(graph::Where(graph::Equal(sum, zero), zero, sum));
}

Value LogOfSum(Value x, const Shape& axes) {
  return graph::Transform(kernels::Unary::kLog, graph::ReduceSum(x, axes));
}

template <Value (*kFind)(Value, int, bool)>
Values LowerPositionOfExtreme(const Node& node) {
  const Value x = node.input(0);
  const int axis = AxisOf(node.Int("axis", 0), x.rank());
  return {WithKeptAxes(node, kFind(x, axis, node.Flag("select_last_index")), {axis})};
}

template <Value (*kAccumulate)(Value, int, bool, bool)>
Values LowerCumulative(const Node& node) {
  const Value x = NumberInput(node);
  const int axis = AxisOf(node.ReadInt(1), x.rank());
  return {kAccumulate(x, axis, node.Flag("exclusive"), node.Flag("reverse"))};
}

template <Value (*kNormalize)(Value, int)>
Values LowerSoftmaxOrLog(const Node& node) {
  const Value x = node.real(0);
  const int axis = AxisOf(node.Int("axis", -1), x.rank());
  return {x.count() == 0 ? x : kNormalize(x, axis)};
}

Values LowerHardmax(const Node& node) {
  const Value x = node.input(0);
  const int axis = AxisOf(node.Int("axis", -1), x.rank());
  if (x.count() == 0) {
    return {x};
  }
  const Value best = graph::ArgMax(x, axis);
  const Value ones = graph::Full(best, Shape::Filled(x.rank(), 1).With(axis, x.size(axis)), 1);
  const Value positions = graph::CumSum(ones, axis, /*exclusive=*/true);
  return {graph::Convert(graph::Equal(positions, best), x.element())};
}

Operator ReduceOperator(const char* name, Values (*lower)(const Node&)) {
  return {name, lower, 2, {"keepdims", "noop_with_empty_axes"}};
}

const Registration kReductions({
    {"ArgMax", LowerPositionOfExtreme<graph::ArgMax>, 1, {"axis", "keepdims", "select_last_index"}},
    {"ArgMin", LowerPositionOfExtreme<graph::ArgMin>, 1, {"axis", "keepdims", "select_last_index"}},
    {"CumProd", LowerCumulative<graph::CumProd>, 2, {"exclusive", "reverse"}},
    {"CumSum", LowerCumulative<graph::CumSum>, 2, {"exclusive", "reverse"}},
    {"Hardmax", LowerHardmax, 1, {"axis"}},
    {"LogSoftmax", LowerSoftmaxOrLog<graph::LogSoftmax>, 1, {"axis"}},
    ReduceOperator("ReduceL1", LowerReduceL1),
    ReduceOperator("ReduceL2", LowerRealReduction<EuclideanNorm>),
    ReduceOperator("ReduceLogSum", LowerRealReduction<LogOfSum>),
    ReduceOperator("ReduceLogSumExp", LowerRealReduction<graph::ReduceLogSumExp>),
    ReduceOperator("ReduceMax", LowerReduction<graph::ReduceMax>),
    ReduceOperator("ReduceMean", LowerReduction<graph::ReduceMean>),
    ReduceOperator("ReduceMin", LowerReduction<graph::ReduceMin>),
    ReduceOperator("ReduceProd", LowerReduction<graph::ReduceProd>),
    ReduceOperator("ReduceSum", LowerReduction<graph::ReduceSum>),
    ReduceOperator("ReduceSumSquare", LowerReduction<SumOfSquares>),
    {"Softmax", LowerSoftmaxOrLog<graph::Softmax>, 1, {"axis"}},
});

}  // namespace
}  // namespace caffe::operators
