#include "graph/passes/fold.hpp"

#include <algorithm>

#include "graph/ops/shape.hpp"

namespace caffe::graph {
namespace {

// Each program of a net keeps its own results, so what is made from large weights is not folded.
bool IsWorthKeeping(const Graph& graph, const Node& node) {
  constexpr int64_t kLargestFolded = 1 << 16;
  return node.inputs.empty() || node.op->is_view() ||
         std::all_of(node.outputs.begin(), node.outputs.end(), [&](int output) {
           return output == kNoValue || graph.type(output).shape.count() <= kLargestFolded;
         });
}

}  // namespace

int WithoutIdentities(const Graph& graph, int value) {
  while (const Node* const identity = graph.ProducerIf<IdentityOp>(value)) {
    value = identity->inputs[0];
  }
  return value;
}

int WithoutViews(const Graph& graph, int value) {
  while (graph.producer(value) >= 0 && graph.node(graph.producer(value)).op->is_view()) {
    value = graph.node(graph.producer(value)).inputs[0];
  }
  return value;
}

void FoldIdentities(Graph* graph) {
  for (int node = 0; node < graph->node_count(); ++node) {
    for (int& input : graph->mutable_inputs(node)) {
      input = input == kNoValue ? input : WithoutIdentities(*graph, input);
    }
  }
}

std::vector<bool> FoldedNodes(const Graph& graph, const Schedule& schedule, Folded folded) {
  std::vector<bool> foldable(graph.node_count());
  const auto is_steady = [&](int value) {
    return value == kNoValue ||
           (graph.is_given(value) ? folded == Folded::kWeights && graph.is_weight(value)
                                  : foldable[graph.producer(value)]);
  };
  for (const int index : schedule.order) {
    const Node& node = graph.node(index);
    foldable[index] = folded != Folded::kNothing && node.op->is_pure() &&
                      IsWorthKeeping(graph, node) &&
                      std::all_of(node.inputs.begin(), node.inputs.end(), is_steady);
  }
  return foldable;
}

}  // namespace caffe::graph
