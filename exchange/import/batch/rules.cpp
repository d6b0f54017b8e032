#include "exchange/import/batch/rules.hpp"

#include <sstream>

#include "exchange/import/batch/site.hpp"

namespace caffe::from_onnx {
namespace {

const std::map<std::string, Rule>& Rules() {
  static const std::map<std::string, Rule> kRules = [] {
    std::map<std::string, Rule> rules;
    for (const RuleRows& rows : {ComputingRules(), MovingRules()}) {
      for (const auto& [rule, ops] : rows) {
        std::istringstream words(ops);
        for (std::string op; words >> op;) {
          rules[op] = rule;
        }
      }
    }
    return rules;
  }();
  return kRules;
}

// Its first output has one axis more than the others, and before the batch.
void AddRecurrence(const Site& site) {
  RequireIndependentItems(site.PlaceOf(0) == BatchAxis{1} && !site.attributes().Flag("layout"));
  site.MakeBatched(4, {0});
  site.MakeBatched(5, {1});
  site.MakeBatched(6, {1});
  site.graph.Add(site.node, BatchAxis{1});
  site.graph.SetPlace(site.node.output(0), {2});
}

// The first state of a recurrence is expanded to the batch, from a constant of the example's.
void CollapseWhatIsExpanded(const Site& site) {
  const Constant* const constant = site.graph.model().FindConstant(site.node.input(0));
  const Integers sizes = site.Ints(1);
  const Shape& shape = site.shape(0);
  for (int axis = 0; constant != nullptr && !constant->trains && axis < shape.rank(); ++axis) {
    const auto from_end = static_cast<size_t>(shape.rank() - axis);
    if (shape[axis] == site.graph.batch() && shape.count() > 0 && from_end <= sizes.size() &&
        sizes[sizes.size() - from_end] == shape[axis] && RepeatsAlong(axis, constant->value)) {
      site.node.set_input(0, site.graph.Collapsed(site.node.input(0), axis));
    }
  }
}

// Exporters fold what they repeat for each item into constants. Those count as items where they
// are indices or the operands of arithmetic, and so does what an Expand repeats.
std::optional<BatchAxis> AsRepeatedForItems(const Site& site) {
  const int64_t batch = site.graph.batch();
  const Shape& result = site.result();
  if (batch == 1 || result.rank() < 2 || result[0] != batch || result.count() == 0) {
    return std::nullopt;
  }
  const std::string& op = OpOf(site.node);
  if (op == "Expand" && site.IsShared(1) && site.shape(1)[0] == result.rank() &&
      (site.shape(0).rank() < result.rank() || site.shape(0)[0] == 1)) {
    site.node.set_input(1, site.graph.SizesFor(site.node, site.Ints(1), 0));
    return BatchAxis{0};
  }
  const auto repeats = [&](int input) {
    const Constant* const constant = site.graph.model().FindConstant(site.node.input(input));
    return constant != nullptr && !constant->trains && constant->value.rank() > 1 &&
           constant->value.size(0) == batch && RepeatsAlong(0, constant->value);
  };
  const bool picks_rows = (op == "Gather" && site.Axis("axis", 0) == 0) ||
                          (op == "GatherND" && !site.attributes().Flag("batch_dims"));
  if (picks_rows && repeats(1)) {
    site.MakeBatched(1, {0});
    return BatchAxis{0};
  }
  const auto rule = Rules().find(op);
  for (int input = 0; input < site.node.input_size(); ++input) {
    if (rule != Rules().end() && rule->second == ByElement && repeats(input) &&
        site.shape(input).rank() == result.rank()) {
      site.MakeBatched(input, {0});
      return ByElement(site);
    }
  }
  return std::nullopt;
}

}  // namespace

void AddForAnyBatch(Node node, BatchRewriter* graph) {
  const Site site = {node, *graph};
  const Names inputs = ReadBy(node);
  DOPPIO_REQUIRE(graph->OutlineOf(node.output(0)).has_shape(), "its shape depends on the data.");
  const bool reads_items = std::any_of(inputs.begin(), inputs.end(),
                                       [&](const Name& input) { return graph->PlaceOf(input); });
  if (OpOf(node) == "Expand" && !reads_items && graph->FollowsSizes(node.input(1))) {
    CollapseWhatIsExpanded(site);
    graph->Add(node, std::nullopt);
  } else if (IsOneOf(OpOf(node), {"Shape", "Size"}) || !reads_items) {
    const std::optional<BatchAxis> place = reads_items ? std::nullopt : AsRepeatedForItems(site);
    graph->Add(node, place);
  } else if (IsOneOf(OpOf(node), {"GRU", "LSTM", "RNN"})) {
    AddRecurrence(site);
  } else {
    const auto rule = Rules().find(OpOf(node));
    RequireIndependentItems(rule != Rules().end());
    const BatchAxis place = rule->second(site);
    graph->Add(node, place);
  }
}

}  // namespace caffe::from_onnx
