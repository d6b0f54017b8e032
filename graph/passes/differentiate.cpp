#include "graph/passes/differentiate.hpp"

#include <algorithm>
#include <functional>

#include <boost/container/flat_map.hpp>
#include <boost/container/flat_set.hpp>

#include "base/check.hpp"
#include "graph/ops/elementwise.hpp"

namespace caffe::graph {
namespace {

using ValueMap = boost::container::flat_map<int, Value>;

Values Substituted(Graph* graph, const Ids& ids, const ValueMap& substitutes) {
  Values values = graph->values(ids);
  for (Value& value : values) {
    if (const auto found = substitutes.find(value.id()); found != substitutes.end()) {
      value = found->second;
    }
  }
  return values;
}

ValueMap WithViews(Graph* graph, const Subgraph& function, const Substitutions& substitutions) {
  ValueMap substitutes;
  for (const auto& [value, substitute] : substitutions) {
    substitutes[value.id()] = substitute;
  }
  for (int index = function.first_node; index < function.end_node && !substitutes.empty();
       ++index) {
    const Node node = graph->node(index);
    if (node.op->is_view() && substitutes.contains(node.inputs[0])) {
      const Values views = graph->Add(node.op, Substituted(graph, node.inputs, substitutes));
      for (size_t i = 0; i < views.size(); ++i) {
        substitutes.emplace(node.outputs[i], views[i]);
      }
    }
  }
  return substitutes;
}

// The function's inputs, and all that depends on them.
boost::container::flat_set<int> VaryingValues(const Graph& graph, const Subgraph& function) {
  boost::container::flat_set<int> varying;
  for (const Value input : function.inputs) {
    varying.insert(input.id());
  }
  for (int index = function.first_node; index < function.end_node; ++index) {
    const Node& node = graph.node(index);
    if (std::any_of(node.inputs.begin(), node.inputs.end(),
                    [&](int input) { return varying.contains(input); })) {
      varying.insert(node.outputs.begin(), node.outputs.end());
    }
  }
  return varying;
}

}  // namespace

Values Differentiate(Graph* graph, const Subgraph& function, const Values& dy,
                     const Substitutions& substitutions) {
  const ValueMap substitutes = WithViews(graph, function, substitutions);
  const auto varying = VaryingValues(*graph, function);
  ValueMap gradients;
  const auto accumulate = [&](int value, Value term) {
    if (term.defined() && value != kNoValue && varying.contains(value)) {
      DOPPIO_REQUIRE(term.shape() == graph->type(value).shape,
                     "a gradient of {} does not fit a value of {}.", term.shape(),
                     graph->type(value).shape);
      gradients[value] = AddIfDefined(gradients[value], term);
    }
  };
  for (size_t i = 0; i < dy.size(); ++i) {
    accumulate(function.outputs[i].id(), dy[i]);
  }
  for (int index = function.end_node - 1; index >= function.first_node; --index) {
    const Node node = graph->node(index);  // A copy, as rules add nodes.
    Backprop backprop = {Substituted(graph, node.inputs, substitutes),
                         Substituted(graph, node.outputs, substitutes),
                         {}};
    for (const int output : node.outputs) {
      backprop.dy.push_back(gradients[output]);
    }
    if (std::any_of(backprop.dy.begin(), backprop.dy.end(), std::mem_fn(&Value::defined))) {
      const Values dx = node.op->Gradient(backprop);
      for (size_t i = 0; i < dx.size(); ++i) {
        accumulate(node.inputs[i], dx[i]);
      }
    }
  }
  Values results;
  for (const Value input : function.inputs) {
    results.push_back(gradients[input.id()]);
  }
  return results;
}

}  // namespace caffe::graph
