// Operators that add elements at the ends of axes, or take them away.
#include <algorithm>
#include <string>

#include "base/check.hpp"
#include "graph/ops/scattering/elements.hpp"
#include "graph/ops/scattering/positions.hpp"
#include "graph/ops/scattering/views.hpp"
#include "graph/ops/shape.hpp"
#include "layers/operators/indexing/operands.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

// What is left of a value after negative padding, and where it lies in the result.
struct Placement {
  explicit Placement(Value x) : block(x), starts(Shape::Filled(x.rank(), 0)), shape(x.shape()) {}

  void Pad(int axis, int64_t before, int64_t after) {
    const int64_t size = shape[axis];
    int64_t end = 0;  // Of the elements, in the result.
    DOPPIO_REQUIRE(!__builtin_add_overflow(size, before, &end) &&
                       !__builtin_add_overflow(end, after, &shape[axis]) && shape[axis] >= 0,
                   "it cannot pad axis {}, of size {}, by {} and {}.", axis, size, before, after);
    starts[axis] = std::clamp<int64_t>(before, 0, shape[axis]);
    const int64_t kept = std::clamp<int64_t>(end, 0, shape[axis]) - starts[axis];
    block = graph::Every(block, axis, kept > 0 ? starts[axis] - before : 0, 1, kept);
    OverflowCheckedShape(shape);
  }

  Value block;
  Shape starts;
  Shape shape;
};

Value PaddedWithZeros(const Placement& placement) {
  const Value x = placement.block;
  return x.shape() == placement.shape ? x : graph::Pad(x, placement.starts, placement.shape);
}

Value PaddedWith(Value filler, const Placement& placement) {
  Value x = placement.block;
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    const int64_t before = placement.starts[axis];
    const int64_t after = placement.shape[axis] - before - x.size(axis);
    const auto margin = [&](int64_t size) {
      return graph::Expand(filler, x.shape().With(axis, size));
    };
    if (before > 0 || after > 0) {
      x = graph::Concat({margin(before), x, margin(after)}, axis);
    }
  }
  return x;
}

Value PaddedWithItself(kernels::Continuation how, const Placement& placement) {
  Value x = placement.block;
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (x.size(axis) != placement.shape[axis]) {
      const Value positions = graph::PaddedPositions(&x.graph(), how, x.size(axis),
                                                     placement.starts[axis], placement.shape[axis]);
      x = graph::GatherSlices(x, positions, axis);
    }
  }
  return x;
}

Values LowerPad(const Node& node) {
  const Value x = node.input(0);
  const Integers pads = node.ReadInts(1);
  const Shape axes = AxesOf(node.has_input(3) ? node.ReadInts(3) : FirstAxes(x.rank()), x.rank());
  DOPPIO_REQUIRE(pads.size() == 2 * static_cast<size_t>(axes.rank()),
                 "it has {} pads, but needs two for each of {} axes.", pads.size(), axes.rank());
  Placement placement(x);
  for (int i = 0; i < axes.rank(); ++i) {
    placement.Pad(static_cast<int>(axes[i]), pads[i], pads[axes.rank() + i]);
  }
  const std::string mode = node.Choice("mode", {"constant", "edge", "reflect", "wrap"});
  if (mode != "constant") {
    using kernels::Continuation;
    const Continuation inward = mode == "edge" ? Continuation::kEdge : Continuation::kReflect;
    return {PaddedWithItself(mode == "wrap" ? Continuation::kWrap : inward, placement)};
  }
  if (!node.has_input(2) || node.input(2).count() == 0) {
    return {PaddedWithZeros(placement)};
  }
  const Value filler = node.input(2);
  DOPPIO_REQUIRE(filler.count() == 1, "its constant_value is {}, but must be one number.",
                 filler.shape());
  if (node.IsKnownFromShapes(filler) && node.Read(filler).Item() == 0) {
    return {PaddedWithZeros(placement)};
  }
  return {PaddedWith(graph::Cast(graph::Reshape(filler, {}), x.element()), placement)};
}

Values LowerCenterCropPad(const Node& node) {
  const Value x = node.input(0);
  const Shape sizes = node.ReadShape(1);
  const Shape axes = AxesOf(node.has("axes") ? node.Ints("axes") : FirstAxes(x.rank()), x.rank());
  DOPPIO_REQUIRE(sizes.rank() == axes.rank(), "it has {} sizes for {} axes.", sizes.rank(),
                 axes.rank());
  Placement placement(x);
  for (int i = 0; i < axes.rank(); ++i) {
    const int axis = static_cast<int>(axes[i]);
    const int64_t growth = sizes[i] - x.size(axis);
    placement.Pad(axis, growth / 2, growth - growth / 2);
  }
  return {PaddedWithZeros(placement)};
}

const Registration kPadding({
    {"CenterCropPad", LowerCenterCropPad, 2, {"axes"}},
    {"Pad", LowerPad, 4, {"mode"}},
});

}  // namespace
}  // namespace caffe::operators
