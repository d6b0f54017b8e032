// Gradients that read a few numbers which the forward pass found of each softmax.
#include <algorithm>
#include <unordered_map>

#include "graph/ops/losses/softmax_loss.hpp"
#include "graph/ops/sequence/attention_ops.hpp"
#include "graph/passes/fusions/patterns.hpp"

namespace caffe::graph {

bool ReuseAttentionStatistics(const Schedule& schedule, Graph* graph) {
  std::unordered_map<int, Ids> by_queries;
  for (int index = 0; index < graph->node_count(); ++index) {
    if (graph->node(index).As<AttentionOp>() != nullptr) {
      by_queries[graph->node(index).inputs[AttentionOpBase::kQueries]].push_back(index);
    }
  }
  bool changed = false;
  for (const int index : schedule.order) {
    const Node gradient = graph->node(index);
    if (gradient.As<AttentionGradientOp>() == nullptr) {
      continue;
    }
    for (const int candidate : by_queries[gradient.inputs[AttentionOpBase::kQueries]]) {
      const Node& forward = graph->node(candidate);
      if (forward.As<AttentionOp>()->attributes() == gradient.op->attributes() &&
          forward.origin.first == gradient.origin.first &&
          std::equal(forward.inputs.begin(), forward.inputs.end(), gradient.inputs.begin())) {
        graph->mutable_inputs(index)[AttentionGradientOp::kResult] = forward.outputs[0];
        graph->mutable_inputs(index)[AttentionGradientOp::kStatistics] = forward.outputs[1];
        changed = true;
      }
    }
  }
  return changed;
}

bool SkipProbabilities(const Schedule& schedule, Graph* graph) {
  bool changed = false;
  for (const int index : schedule.order) {
    const Node gradient = graph->node(index);
    const auto* const op = gradient.As<SoftmaxLossGradientOp>();
    const Node* const forward =
        op != nullptr ? graph->ProducerIf<SoftmaxLossOp>(gradient.inputs[0]) : nullptr;
    if (forward == nullptr || !forward->As<SoftmaxLossOp>()->has_classes_last()) {
      continue;
    }
    const Ids inputs = {forward->inputs[0], gradient.inputs[1], gradient.inputs[2],
                        forward->outputs[SoftmaxLossOp::kLargest],
                        forward->outputs[SoftmaxLossOp::kTotal]};
    graph->Replace(index, {std::make_shared<LossOfScoresGradientOp>(op->labels()), inputs,
                           gradient.outputs, gradient.origin});
    changed = true;
  }
  return changed;
}

}  // namespace caffe::graph
