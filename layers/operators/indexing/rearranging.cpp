// Operators that put the elements of a tensor in another order, or repeat them.
#include <algorithm>

#include "base/check.hpp"
#include "graph/ops/indexing/tile.hpp"
#include "graph/ops/scattering/elements.hpp"
#include "graph/ops/scattering/positions.hpp"
#include "graph/ops/shape.hpp"
#include "layers/operators/indexing/operands.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

Values LowerTranspose(const Node& node) {
  const Value x = node.input(0);
  Integers order = node.Ints("perm");
  if (order.empty()) {
    order = FirstAxes(x.rank());
    std::reverse(order.begin(), order.end());
  }
  DOPPIO_REQUIRE(static_cast<int>(order.size()) == x.rank(),
                 "perm is ({}), which is not an order of the axes of {}.", fmt::join(order, ", "),
                 x.shape());
  return {graph::Transpose(x, AxesOf(order, x.rank()))};
}

Values LowerExpand(const Node& node) {
  const Value x = node.input(0);
  return {ExpandedTo(BroadcastShapes(x.shape(), node.ReadShape(1)), x)};
}

Values LowerTile(const Node& node) {
  Value x = node.input(0);
  const Shape repeats = node.ReadShape(1);
  DOPPIO_REQUIRE(repeats.rank() == x.rank(), "it has {} repeats for the axes of {}.",
                 repeats.rank(), x.shape());
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    shape.Append(Shape{x.size(axis), repeats[axis]}.count());
  }
  OverflowCheckedShape(shape);
  // An axis of size 1 is repeated last, by a view.
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (x.size(axis) > 1 && repeats[axis] != 1) {
      x = graph::Tile(x, axis, repeats[axis]);
    }
  }
  return {ExpandedTo(shape, x)};
}

// Throws unless x is a batch of images.
int64_t BlockSizeOf(const Node& node, Value x) {
  DOPPIO_REQUIRE(x.rank() == 4, "its input is {}, but must have 4 axes.", x.shape());
  const int64_t block = node.Int("blocksize");
  DOPPIO_REQUIRE(block >= 1, "blocksize is {}, but must be at least 1.", block);
  return block;
}

// x, cut into the axes of `parts`, which are put in `order` and joined into `shape`.
Value Regrouped(Value x, const Shape& parts, const Shape& order, const Shape& shape) {
  return graph::Reshape(graph::Transpose(graph::Reshape(x, parts), order), shape);
}

Values LowerDepthToSpace(const Node& node) {
  const Value x = node.input(0);
  const int64_t block = BlockSizeOf(node, x);
  const int64_t area = Shape{block, block}.count();
  DOPPIO_REQUIRE(x.size(1) % area == 0, "its {} channels do not fill blocks of {} x {}.", x.size(1),
                 block, block);
  const int64_t items = x.size(0);
  const int64_t channels = x.size(1) / area;
  const int64_t height = x.size(2);
  const int64_t width = x.size(3);
  const Shape shape = {items, channels, Shape{height, block}.count(), Shape{width, block}.count()};
  if (node.Choice("mode", {"DCR", "CRD"}) == "DCR") {
    return {
        Regrouped(x, {items, block, block, channels, height, width}, {0, 3, 4, 1, 5, 2}, shape)};
  }
  return {Regrouped(x, {items, channels, block, block, height, width}, {0, 1, 4, 2, 5, 3}, shape)};
}

Values LowerSpaceToDepth(const Node& node) {
  const Value x = node.input(0);
  const int64_t block = BlockSizeOf(node, x);
  DOPPIO_REQUIRE(x.size(2) % block == 0 && x.size(3) % block == 0,
                 "its input of {} does not fall into blocks of {} x {}.", x.shape(), block, block);
  const int64_t height = x.size(2) / block;
  const int64_t width = x.size(3) / block;
  return {Regrouped(x, {x.size(0), x.size(1), height, block, width, block}, {0, 3, 5, 1, 2, 4},
                    {x.size(0), Shape{x.size(1), block, block}.count(), height, width})};
}

Values LowerReverseSequence(const Node& node) {
  const Value x = node.input(0);
  const Value lengths = node.input(1);
  const int64_t time = node.Int("time_axis", 0);
  const int64_t batch = node.Int("batch_axis", 1);
  DOPPIO_REQUIRE((time == 0 && batch == 1) || (time == 1 && batch == 0),
                 "time_axis is {} and batch_axis {}, but one must be 0 and the other 1.", time,
                 batch);
  DOPPIO_REQUIRE(x.rank() >= 2 && lengths.shape() == Shape{x.size(static_cast<int>(batch))},
                 "its lengths are {}, but must be one for each item along axis {} of {}.",
                 lengths.shape(), batch, x.shape());
  const int axis = static_cast<int>(time);
  Value positions = graph::ReversedPositions(lengths, x.size(axis));
  positions = axis == 0 ? graph::Transpose(positions) : positions;
  positions = graph::Reshape(positions, positions.shape().Append(Shape::Filled(x.rank() - 2, 1)));
  return {graph::GatherElements(x, positions, axis)};
}

const Registration kRearranging({
    {"DepthToSpace", LowerDepthToSpace, 1, {"blocksize", "mode"}},
    {"Expand", LowerExpand, 2},
    {"ReverseSequence", LowerReverseSequence, 2, {"batch_axis", "time_axis"}},
    {"SpaceToDepth", LowerSpaceToDepth, 1, {"blocksize"}},
    {"Tile", LowerTile, 2},
    {"Transpose", LowerTranspose, 1, {"perm"}},
});

}  // namespace
}  // namespace caffe::operators
