// Building blocks for the per-operator rules that make the batch size dynamic.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/check.hpp"
#include "exchange/import/batch/rewriter.hpp"
#include "layers/operators/node.hpp"

namespace caffe::from_onnx {

using operators::AxesOf;

inline void RequireIndependentItems(bool apart) { DOPPIO_REQUIRE(apart, "it may mix the items."); }

// A node with at least one batched input.
struct Site {
  Node& node;
  BatchRewriter& graph;

  Attributes attributes() const { return AttributesOf(node); }
  const Shape& shape(int input) const { return graph.ShapeOf(node.input(input)); }
  const Shape& result() const { return graph.ShapeOf(node.output(0)); }
  std::optional<BatchAxis> PlaceOf(int input) const { return graph.PlaceOf(InputOf(node, input)); }
  bool IsShared(int input) const {
    return !InputOf(node, input).empty() && !PlaceOf(input) &&
           !graph.FollowsSizes(node.input(input));
  }
  int Axis(const char* name, int fallback) const {
    return operators::AxisOf(attributes().Int(name, fallback), shape(0).rank());
  }
  // The values of an input that is known before the net runs, as those that determine a shape are.
  // Empty if the input is omitted.
  Integers Ints(int input) const {
    if (InputOf(node, input).empty()) {
      return {};
    }
    const Tensor& elements = graph.OutlineOf(node.input(input)).elements;
    RequireIndependentItems(elements.defined());
    return elements.ToVector<int64_t>();
  }

  // The batch axis of the first input. Throws if any input from `first_other` on is batched.
  BatchAxis OnlyFirst(int first_other = 1) const {
    for (int input = first_other; input < node.input_size(); ++input) {
      RequireIndependentItems(!PlaceOf(input));
    }
    RequireIndependentItems(PlaceOf(0).has_value());
    return *PlaceOf(0);
  }
  BatchAxis Beside(const Shape& axes) const {
    const BatchAxis place = OnlyFirst();
    RequireIndependentItems(std::count(axes.begin(), axes.end(), place.axis) == 0);
    return place;
  }
  // Gives the input a batch axis at `place`, like the result, by repeating it if it is shared.
  void MakeBatched(int input, BatchAxis place) const {
    if (IsShared(input)) {
      node.set_input(input,
                     graph.Repeated(node, node.input(input), place, shape(input)[place.axis]));
    }
    RequireIndependentItems(!PlaceOf(input) || *PlaceOf(input) == place);
  }
};

// For inputs whose last axes line up with the result's.
BatchAxis Broadcasting(const Site& site, int inputs = kMaxBlobAxes);
BatchAxis ByElement(const Site& site);
// Where the items are once `axes` are gone.
BatchAxis Without(const Shape& axes, BatchAxis place);
// The batch axis of the first batched input.
std::optional<BatchAxis> FirstPlace(const Site& site);

// Returns where the batch axis is in the result, and may change the node's settings.
using Rule = BatchAxis (*)(const Site&);
// Each rule with the space-separated names of its operators.
using RuleRows = std::vector<std::pair<Rule, const char*>>;

RuleRows ComputingRules();
RuleRows MovingRules();

}  // namespace caffe::from_onnx
