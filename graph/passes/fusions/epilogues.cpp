#include <algorithm>

#include "graph/ops/batch_norm.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/passes/fusions/channels.hpp"
#include "graph/passes/fusions/patterns.hpp"
#include "graph/passes/fusions/with_epilogue.hpp"

namespace caffe::graph {
namespace {

using kernels::ChainStep;
using kernels::Elementwise;

// Grows an epilogue from a host, through values that nothing else reads.
class EpilogueMatch {
 public:
  EpilogueMatch(const Schedule& schedule, Graph* graph, int host)
      : schedule_(schedule),
        graph_(*graph),
        host_(graph->node(host)),
        result_(host_.outputs[0]),
        origin_(host_.origin) {}

  // Marks the nodes that it fuses, and leaves those that are marked. False if there were none.
  bool Rewrite(std::vector<bool>* taken) {
    int last = -1;
    for (int next = schedule_.OnlyReader(result_); next >= 0 && !(*taken)[next];
         next = schedule_.OnlyReader(result_)) {
      const Node node = graph_.node(next);
      graph_.set_origin(node.origin);
      if (!Take(node)) {
        break;
      }
      (*taken)[next] = true;
      last = next;
      result_ = node.outputs[0];
      origin_ = origin_.Joined(node.origin);
    }
    if (last < 0) {
      return false;
    }
    Node fused = WithEpilogueOp::Around(host_, activation_);
    WithEpilogueOp::InputOf(&fused, WithEpilogueOp::kScale) = scale_.id();
    WithEpilogueOp::InputOf(&fused, WithEpilogueOp::kShift) = shift_.id();
    WithEpilogueOp::InputOf(&fused, WithEpilogueOp::kAddend) = addend_;
    fused.outputs = {result_};
    fused.origin = origin_;
    graph_.Replace(last, std::move(fused));
    return true;
  }

 private:
  bool Take(const Node& node) {
    if (activation_.kind != Elementwise::kIdentity) {
      return false;
    }
    if (const ChainStep* const step = StepIf(node, ChainStep::kMap)) {
      return TakeActivation(step->f, node.outputs[0]);
    }
    if (addend_ != kNoValue) {
      return false;
    }
    if (node.As<StandardizeOp>() != nullptr) {
      return TakeStoredStatistics(node);
    }
    const bool adds = StepIf(node, ChainStep::kAdd) != nullptr;
    if (!adds && StepIf(node, ChainStep::kMultiply) == nullptr) {
      return false;
    }
    const int operand = OtherInput(node, result_);
    const Shape shape = graph_.type(result_).shape;
    if (IsPerChannel(graph_.type(operand).shape, shape)) {
      const Value numbers = ChannelVector(&graph_, operand);
      adds ? Shift(numbers) : Scale(numbers);
      return true;
    }
    addend_ = adds && graph_.type(operand).shape == shape ? operand : kNoValue;
    return addend_ != kNoValue;
  }

  // Kernels apply a ReLU or a clip in their registers. Any other function takes them a pass of its
  // own, which it may as well share with the elementwise operations after it.
  bool TakeActivation(const Elementwise& f, int output) {
    const Ids& readers = schedule_.readers[output];
    const bool starts_chain = std::any_of(readers.begin(), readers.end(), [&](int reader) {
      return graph_.node(reader).As<ElementwiseOp>() != nullptr;
    });
    if (starts_chain && f.kind != Elementwise::kRelu && f.kind != Elementwise::kClip) {
      return false;
    }
    activation_ = f;
    return true;
  }

  bool TakeStoredStatistics(const Node& node) {
    if (node.inputs[kStandardized] != result_ || node.inputs[kMeanRest] != kNoValue) {
      return false;
    }
    Shift(-graph_.value(node.inputs[kMean]));
    Scale(graph_.value(node.inputs[kInverseDeviation]));
    return true;
  }

  void Shift(Value terms) { shift_ = AddIfDefined(shift_, terms); }

  void Scale(Value factors) {
    scale_ = scale_.defined() ? scale_ * factors : factors;
    shift_ = shift_.defined() ? shift_ * factors : shift_;
  }

  const Schedule& schedule_;
  Graph& graph_;
  Node host_;
  int result_;
  Origin origin_;
  Value scale_;
  Value shift_;
  int addend_ = kNoValue;
  Elementwise activation_;
};

// Later hosts go first. Of two that meet in a sum, the later one finds the other's result ready.
bool FuseEpilogues(const Schedule& schedule, bool of_batch_norm, Graph* graph) {
  std::vector<bool> taken(graph->node_count());
  bool changed = false;
  for (auto host = schedule.order.rbegin(); host != schedule.order.rend(); ++host) {
    const Node& node = graph->node(*host);
    if (node.As<EpilogueHost>() != nullptr &&
        (node.As<StandardizeOp>() != nullptr) == of_batch_norm) {
      changed |= EpilogueMatch(schedule, graph, *host).Rewrite(&taken);
    }
  }
  return changed;
}

}  // namespace

bool FuseProductEpilogues(const Schedule& schedule, Graph* graph) {
  return FuseEpilogues(schedule, /*of_batch_norm=*/false, graph);
}

bool FuseBatchNormEpilogues(const Schedule& schedule, Graph* graph) {
  return FuseEpilogues(schedule, /*of_batch_norm=*/true, graph);
}

}  // namespace caffe::graph
