// Operators that read or write elements at indices.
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

using kernels::ScatterRule;

Values LowerGather(const Node& node) {
  const Value x = node.input(0);
  const int axis = AxisOf(node.Int("axis", 0), x.rank());
  const Value positions = graph::Positions(node.input(1), x.size(axis));
  if (positions.rank() <= 1 && positions.count() == 1 && node.IsKnownFromShapes(positions)) {
    const int64_t position = node.Read(positions).ToVector<int64_t>().front();
    return {positions.rank() == 0 ? graph::SliceAt(x, axis, position)
                                  : graph::Slice(x, axis, position, 1)};
  }
  return {graph::GatherSlices(x, positions, axis)};
}

// The shape of the block of x that indices along `axis` can reach.
Shape ReachOf(Value indices, Value x, int axis) {
  bool fits = indices.rank() == x.rank();
  for (int other = 0; fits && other < x.rank(); ++other) {
    fits = other == axis || indices.size(other) <= x.size(other);
  }
  DOPPIO_REQUIRE(fits, "its indices of {} along axis {} do not fit its data of {}.",
                 indices.shape(), axis, x.shape());
  return indices.shape().With(axis, x.size(axis));
}

Values LowerGatherElements(const Node& node) {
  const Value x = node.input(0);
  const Value indices = node.input(1);
  const int axis = AxisOf(node.Int("axis", 0), x.rank());
  const Shape reach = ReachOf(indices, x, axis);
  const Value block = reach == x.shape() ? x : graph::Slice(x, Shape::Filled(x.rank(), 0), reach);
  return {graph::GatherElements(block, graph::Positions(indices, x.size(axis)), axis)};
}

// What the coordinates along the last axis of GatherND's or ScatterND's indices address.
struct Addressed {
  Shape whole;      // The data as (batch, addressed axes, the rest).
  Value positions;  // (batch, count, 1).
  Shape part;       // Of the slices that they name, as ONNX lays them out.
};

Addressed AddressedBy(Value indices, Value x, int64_t batch_dims) {
  const Shape shape = x.shape();
  const int last = indices.rank() - 1;
  DOPPIO_REQUIRE(
      batch_dims >= 0 && batch_dims <= last && indices.size(last) <= x.rank() - batch_dims,
      "its indices of {} do not fit its data of {}, after {} batch axes.", indices.shape(), shape,
      batch_dims);
  const int first = static_cast<int>(batch_dims);
  const int end = first + static_cast<int>(indices.size(last));
  DOPPIO_REQUIRE(indices.shape().Sub(0, first) == shape.Sub(0, first),
                 "its indices of {} and its data of {} differ in the {} batch axes.",
                 indices.shape(), shape, first);
  const int64_t batch = shape.count(0, first);
  return {{batch, shape.count(first, end), shape.count(end)},
          graph::Reshape(graph::FlatPositions(indices, shape.Sub(first, end)),
                         {batch, indices.shape().count(first, last), 1}),
          indices.shape().Sub(0, last).Append(shape.Sub(end))};
}

Values LowerGatherNd(const Node& node) {
  const Value x = node.input(0);
  const Addressed at = AddressedBy(node.input(1), x, node.Int("batch_dims", 0));
  const Value slices = graph::GatherElements(graph::Reshape(x, at.whole), at.positions, 1);
  return {graph::Reshape(slices, at.part)};
}

ScatterRule ScatterRuleOf(const Node& node) {
  const std::string name = node.Choice("reduction", {"none", "add", "mul", "max", "min"});
  if (name == "add" || name == "mul") {
    return name == "add" ? ScatterRule::kAdd : ScatterRule::kMultiply;
  }
  if (name == "max" || name == "min") {
    return name == "max" ? ScatterRule::kMax : ScatterRule::kMin;
  }
  return ScatterRule::kReplace;
}

// The data and the updates, in a type that the rule takes.
Values ScatterOperands(const Node& node, ScatterRule rule, const Shape& part) {
  const Values operands = {node.input(0), node.input(2)};
  DOPPIO_REQUIRE(operands[1].shape() == part, "its updates are {}, but its indices call for {}.",
                 operands[1].shape(), part);
  return rule == ScatterRule::kReplace ? CastIfTypesDiffer(node, operands)
                                       : node.PromoteTypes(operands);
}

// What lies beyond the reach of the positions is split off, and joined on again.
Value ScatterWithin(Value x, Value positions, Value updates, int axis, ScatterRule rule) {
  for (int other = 0; other < x.rank(); ++other) {
    if (const int64_t reach = positions.size(other); other != axis && reach < x.size(other)) {
      const Values parts = graph::Split(x, other, {reach, x.size(other) - reach});
      return graph::Concat({ScatterWithin(parts[0], positions, updates, axis, rule), parts[1]},
                           other);
    }
  }
  return graph::ScatterElements(x, positions, updates, axis, rule);
}

Values LowerScatterElements(const Node& node) {
  const Value indices = node.input(1);
  const ScatterRule rule = ScatterRuleOf(node);
  const Values operands = ScatterOperands(node, rule, indices.shape());
  const int axis = AxisOf(node.Int("axis", 0), operands[0].rank());
  const Value positions = graph::Positions(indices, ReachOf(indices, operands[0], axis)[axis]);
  return {ScatterWithin(operands[0], positions, operands[1], axis, rule)};
}

Values LowerScatterNd(const Node& node) {
  const Addressed at = AddressedBy(node.input(1), node.input(0), 0);
  const ScatterRule rule = ScatterRuleOf(node);
  const Values operands = ScatterOperands(node, rule, at.part);
  const Value updates = graph::Reshape(operands[1], at.whole.With(1, at.positions.size(1)));
  const Value y =
      graph::ScatterElements(graph::Reshape(operands[0], at.whole), at.positions, updates, 1, rule);
  return {graph::Reshape(y, operands[0].shape())};
}

Values LowerTensorScatter(const Node& node) {
  const Values operands = CastIfTypesDiffer(node, {node.input(0), node.input(1)});
  const Value cache = operands[0];
  const Value update = operands[1];
  const int axis = AxisOf(node.Int("axis", -2), cache.rank());
  DOPPIO_REQUIRE(axis > 0, "its axis is 0, which is the batch's.");
  const int64_t items = cache.size(0);
  const Value starts = node.has_input(2)
                           ? node.input(2)
                           : graph::Expand(node.Scalar(0, ElementType::kInt64), {items});
  DOPPIO_REQUIRE(update.rank() == cache.rank() && starts.shape() == Shape{items},
                 "its update of {} and its write_indices of {} do not fit its cache of {}.",
                 update.shape(), starts.shape(), cache.shape());
  const bool circular = node.Choice("mode", {"linear", "circular"}) == "circular";
  const int64_t length = update.size(axis);
  const Value positions =
      graph::Reshape(graph::WindowPositions(starts, length, cache.size(axis), circular),
                     Shape::Filled(cache.rank(), 1).With(0, items).With(axis, length));
  return {graph::ScatterElements(cache, positions, update, axis, ScatterRule::kReplace)};
}

const Registration kGathering({
    {"Gather", LowerGather, 2, {"axis"}},
    {"GatherElements", LowerGatherElements, 2, {"axis"}},
    {"GatherND", LowerGatherNd, 2, {"batch_dims"}},
    {"ScatterElements", LowerScatterElements, 3, {"axis", "reduction"}},
    {"ScatterND", LowerScatterNd, 3, {"reduction"}},
    {"TensorScatter", LowerTensorScatter, 3, {"axis", "mode"}},
});

}  // namespace
}  // namespace caffe::operators
