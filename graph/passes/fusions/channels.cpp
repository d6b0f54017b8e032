#include "graph/passes/fusions/channels.hpp"

#include "graph/ops/shape.hpp"

namespace caffe::graph {

bool IsPerChannel(const Shape& operand, const Shape& x) {
  const int axis = operand.rank() - x.rank() + 1;
  return x.rank() >= 2 && (axis == 0 || axis == 1) && operand[axis] == x[1] &&
         operand.With(axis, 1).count() == 1;
}

Value ChannelVector(Graph* graph, int value) {
  if (value == kNoValue) {
    return {};
  }
  if (const Node* const reshape = graph->ProducerIf<ReshapeOp>(value)) {
    value = reshape->inputs[0];
  }
  return Reshape(graph->value(value), {graph->type(value).shape.count()});
}

int OtherInput(const Node& node, int value) {
  if (node.inputs[0] == value) {
    return node.inputs[1];
  }
  return node.inputs[1] == value ? node.inputs[0] : kNoValue;
}

}  // namespace caffe::graph
