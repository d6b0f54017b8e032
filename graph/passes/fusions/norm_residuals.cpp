#include <algorithm>

#include "graph/ops/elementwise.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/vision/row_norm.hpp"
#include "graph/passes/fusions/patterns.hpp"

namespace caffe::graph {
namespace {

// Whether only the caller reads the gradients of the scale and the shift, so that no other term of
// x's gradient waits for them.
bool EndsAtWeights(const Schedule& schedule, const Graph& graph, const Node& gradient) {
  return std::all_of(gradient.outputs.begin() + 1, gradient.outputs.end(), [&](int output) {
    const Ids& readers = schedule.readers[output];
    return std::all_of(readers.begin(), readers.end(),
                       [&](int reader) { return graph.node(reader).As<Output>() != nullptr; });
  });
}

bool TakeSumAfter(const Schedule& schedule, int index, Graph* graph) {
  Node gradient = graph->node(index);
  int value = gradient.outputs[0];
  int next = schedule.OnlyReader(value);
  while (next >= 0 && graph->node(next).As<ReshapeOp>() != nullptr) {
    value = graph->node(next).outputs[0];
    next = schedule.OnlyReader(value);
  }
  if (next < 0 || StepIf(graph->node(next), kernels::ChainStep::kAdd) == nullptr) {
    return false;
  }
  const Node sum = graph->node(next);
  const Value addend = graph->value(sum.inputs[sum.inputs[0] == value ? 1 : 0]);
  const Shape shape = graph->type(value).shape;
  if (addend.shape() != shape) {
    return false;
  }
  gradient.origin = gradient.origin.Joined(sum.origin);
  graph->set_origin(gradient.origin);
  gradient.inputs[GroupNormalizationGradientOp::kAddend] =
      Reshape(addend, graph->value(gradient.outputs[0]).shape()).id();
  graph->Replace(next, {std::make_shared<IdentityOp>(true), {value}, sum.outputs, sum.origin});
  graph->Replace(index, std::move(gradient));
  return true;
}

}  // namespace

bool FuseNormResiduals(const Schedule& schedule, Graph* graph) {
  bool changed = false;
  for (const int index : schedule.order) {
    const Node& node = graph->node(index);
    if (node.As<GroupNormalizationGradientOp>() != nullptr &&
        EndsAtWeights(schedule, *graph, node)) {
      changed |= TakeSumAfter(schedule, index, graph);
    }
  }
  return changed;
}

}  // namespace caffe::graph
