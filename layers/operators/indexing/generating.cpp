// Operators that make a tensor from a few numbers, or put a pattern of zeros into one.
#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "graph/ops/scattering/elements.hpp"
#include "graph/ops/scattering/patterns.hpp"
#include "graph/ops/scattering/positions.hpp"
#include "graph/ops/scattering/views.hpp"
#include "graph/ops/shape.hpp"
#include "layers/operators/indexing/operands.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

Values LowerConstantOfShape(const Node& node) {
  const Value number = node.has("value") ? node.Constant(node.TensorValue("value"))
                                         : node.Scalar(0, node.real_type());
  DOPPIO_REQUIRE(number.count() == 1, "its value is {}, but must be one number.", number.shape());
  return {ExpandedTo(node.ReadShape(0), graph::Reshape(number, {}))};
}

int64_t WholeRangeLength(int64_t start, int64_t limit, int64_t delta) {
  DOPPIO_REQUIRE(delta != 0, "its delta is 0.");
  if (delta > 0 ? limit <= start : limit >= start) {
    return 0;
  }
  const auto distance = [](int64_t a, int64_t b) {
    return static_cast<uint64_t>(std::max(a, b)) - static_cast<uint64_t>(std::min(a, b));
  };
  const uint64_t length = (distance(start, limit) - 1) / distance(delta, 0) + 1;
  DOPPIO_REQUIRE(length <= kLongestAxis, "the range from {} to {} by {} is too long.", start, limit,
                 delta);
  return static_cast<int64_t>(length);
}

int64_t RealRangeLength(double start, double limit, double delta) {
  DOPPIO_REQUIRE(delta != 0, "its delta is 0.");
  const double length = std::ceil((limit - start) / delta);
  DOPPIO_REQUIRE(length <= static_cast<double>(kLongestAxis),
                 "the range from {:g} to {:g} by {:g} is too long.", start, limit, delta);
  return static_cast<int64_t>(std::max(length, 0.0));
}

Values LowerRange(const Node& node) {
  const Values given = CastIfTypesDiffer(node, {node.input(0), node.input(1), node.input(2)});
  const ElementType type = given[0].element();
  RequireRealType(node, "stash_type");
  const int64_t length =
      IsInteger(type)
          ? WholeRangeLength(node.ReadInt(0), node.ReadInt(1), node.ReadInt(2))
          : RealRangeLength(node.ReadNumber(0, 0), node.ReadNumber(1, 0), node.ReadNumber(2, 0));
  return {graph::Progression(given[0], given[2], length)};
}

Values LowerTrilu(const Node& node) {
  const Value diagonal = node.has_input(1) ? node.input(1) : node.Constant(Integers{0});
  return {graph::Trilu(node.input(0), diagonal, node.Flag("upper", true))};
}

Values LowerEyeLike(const Node& node) {
  const Value x = node.input(0);
  DOPPIO_REQUIRE(x.rank() == 2, "its input is {}, but must be a matrix.", x.shape());
  const ElementType type = node.has("dtype") ? node.TypeNamed(node.Int("dtype")) : x.element();
  const Value ones = graph::Expand(node.Scalar(1, type), x.shape());
  const Value diagonal = node.Constant(Integers{node.Int("k", 0)});
  return {graph::Trilu(graph::Trilu(ones, diagonal, /*upper=*/true), diagonal, /*upper=*/false)};
}

// Indices out of range are written to a spare position, which is then cut off.
Values LowerOneHot(const Node& node) {
  const Value indices = node.input(0);
  const int64_t depth = node.ReadInt(1);
  DOPPIO_REQUIRE(depth >= 0 && depth <= kLongestAxis, "its depth of {} is out of range.", depth);
  DOPPIO_REQUIRE(node.input(2).shape() == Shape{2}, "its values are {}, but must be two numbers.",
                 node.input(2).shape());
  const int axis = AxisOf(node.Int("axis", -1), indices.rank() + 1);
  const Shape line = indices.shape().Sub(0, axis).Append(1).Append(indices.shape().Sub(axis));
  const Value off = graph::Expand(graph::SliceAt(node.input(2), 0, 0),
                                  OverflowCheckedShape(line.With(axis, depth + 1)));
  const Value on = graph::Expand(graph::SliceAt(node.input(2), 0, 1), line);
  const Value positions = graph::Reshape(graph::PositionsOrEnd(indices, depth), line);
  const Value y = graph::ScatterElements(off, positions, on, axis, kernels::ScatterRule::kReplace);
  return {graph::Slice(y, axis, 0, depth)};
}

const Registration kGenerating({
    {"ConstantOfShape", LowerConstantOfShape, 1, {"value"}},
    {"EyeLike", LowerEyeLike, 1, {"dtype", "k"}},
    {"OneHot", LowerOneHot, 3, {"axis"}},
    {"Range", LowerRange, 3, {"stash_type"}},
    {"Trilu", LowerTrilu, 2, {"upper"}},
});

}  // namespace
}  // namespace caffe::operators
