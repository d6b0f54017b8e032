#include <algorithm>

#include "graph/ops/batch_norm.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/passes/fusions/channels.hpp"
#include "graph/passes/fusions/patterns.hpp"

namespace caffe::graph {
namespace {

using kernels::ChainStep;
using kernels::Elementwise;

// The gradients of y = activation(z), where z = scale * Standardize(x) + shift + anything. Given y
// it reads the derivative from that, and otherwise from z, which it works out again from x.
class BatchNormGradientOp final : public Operation {
 public:
  enum Input { kScale = kStandardizeInputs, kShift, kY, kDy };
  enum Output { kDx, kDScale, kDShift, kDz, kOutputs };

  BatchNormGradientOp(const Elementwise& activation, Types outputs)
      : activation_(activation), outputs_(std::move(outputs)) {}

  const char* name() const override { return "BatchNormGradient"; }
  std::string attributes() const override { return std::string("epilogue=") + NameOf(activation_); }
  Types Infer(const Values& x) const override { return outputs_; }
  Tensors Run(const Call& x) const override {
    const auto plain = [&](int i) { return x[i].defined() ? x.context().Plain(x[i]) : x[i]; };
    const kernels::BatchNormGradients gradients = kernels::BatchNormGradient(
        x.context(), x[kStandardized], StandardizationOf(x),
        {{plain(kScale), plain(kShift)}, activation_, Tensor(), Tensor()}, x[kY], x[kDy]);
    const kernels::ChannelAffine& affine = gradients.epilogue.affine;
    return {gradients.dx, affine.scale.Reshape(outputs_[kDScale].shape),
            affine.shift.Reshape(outputs_[kDShift].shape), gradients.epilogue.addend};
  }
  bool AcceptsBfloat16(int input) const override {
    return input == kStandardized || input == kY || input == kDy;
  }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kLikeInputs; }

 private:
  Elementwise activation_;
  Types outputs_;
};

// Works outwards from a StandardizeGradient.
class BatchNormGradientMatch {
 public:
  BatchNormGradientMatch(const Schedule& schedule, Graph* graph, int anchor)
      : schedule_(schedule),
        graph_(*graph),
        anchor_(anchor),
        node_(graph->node(anchor)),
        shape_(graph->type(node_.outputs[0]).shape),
        dz_(node_.inputs.back()),
        origin_(node_.origin),
        absorbed_{anchor} {}

  bool Rewrite() {
    TakeScale();
    TakeSums();
    TakeActivation();
    if (scale_ == kNoValue && absorbed_.size() == 1 && activation_.kind == Elementwise::kIdentity) {
      return false;
    }
    graph_.set_origin(origin_);
    Ids inputs(node_.inputs.begin(), node_.inputs.end() - 1);
    inputs.insert(inputs.end(), {ChannelVector(&graph_, scale_).id(),
                                 ChannelVector(&graph_, shift_).id(), y_, dy_});
    const Ids outputs = {node_.outputs[0], d_scale_, d_shift_, y_ != kNoValue ? dz_ : kNoValue};
    const ElementType element = graph_.type(dz_).element;
    const auto type_of_sum = [&](int sum) {
      return sum != kNoValue ? graph_.type(sum) : Type{{shape_[1]}, element};
    };
    const Types types = {
        {shape_, element}, type_of_sum(d_scale_), type_of_sum(d_shift_), {shape_, element}};
    graph_.Replace(anchor_, {std::make_shared<BatchNormGradientOp>(activation_, types), inputs,
                             outputs, origin_});
    return true;
  }

 private:
  // The node that computes `value`, if it is an elementwise step of that kind; else null.
  const Node* Step(int value, ChainStep::Kind kind) const {
    const Node* const node = graph_.ProducerIf<ElementwiseOp>(value);
    return node != nullptr && StepIf(*node, kind) != nullptr ? node : nullptr;
  }

  // The same, if it applies one number for each channel to a value of the full shape.
  const Node* ChannelStep(int value, ChainStep::Kind kind) const {
    const Node* const node = Step(value, kind);
    return node != nullptr && graph_.type(node->inputs[0]).shape == shape_ &&
                   IsPerChannel(graph_.type(node->inputs[1]).shape, shape_)
               ? node
               : nullptr;
  }

  // Whether the forward pass computed `value` with the anchor's input and statistics.
  bool IsStandardized(int value) const {
    const Node* const forward = graph_.ProducerIf<StandardizeOp>(value);
    return forward != nullptr &&
           std::equal(forward->inputs.begin(), forward->inputs.end(), node_.inputs.begin());
  }

  void Absorb(int node) {
    absorbed_.push_back(node);
    origin_ = origin_.Joined(graph_.node(node).origin);
  }

  void TakeScale() {
    if (const Node* const product = ChannelStep(dz_, ChainStep::kMultiply);
        product != nullptr && !graph_.is_given(dz_)) {
      if (schedule_.OnlyReader(dz_) == anchor_) {
        Absorb(graph_.producer(dz_));
      }
      origin_ = origin_.Joined(product->origin);
      scale_ = product->inputs[1];
      dz_ = product->inputs[0];
    }
  }

  // The result of `index` if it sums over all but the channels, and no other match has taken it.
  int ChannelSumAt(int index) const {
    if (index < 0 || graph_.node(index).As<ReduceSumOp>() == nullptr) {
      return kNoValue;
    }
    const int sum = graph_.node(index).outputs[0];
    return graph_.producer(sum) == index && IsPerChannel(graph_.type(sum).shape, shape_) ? sum
                                                                                         : kNoValue;
  }

  void TakeSums() {
    for (const int reader : schedule_.readers[dz_]) {
      const Node& node = graph_.node(reader);
      if (d_shift_ == kNoValue && ChannelSumAt(reader) != kNoValue) {
        d_shift_ = node.outputs[0];
        Absorb(reader);
      } else if (d_scale_ == kNoValue && StepIf(node, ChainStep::kMultiply) != nullptr &&
                 IsStandardized(OtherInput(node, dz_))) {
        d_scale_ = ChannelSumAt(schedule_.OnlyReader(node.outputs[0]));
        if (d_scale_ != kNoValue) {
          Absorb(reader);
        }
      }
    }
  }

  void TakeActivation() {
    dy_ = dz_;
    const Node* const derivative = Step(dz_, ChainStep::kMapGradient);
    if (derivative == nullptr) {
      return;
    }
    const Elementwise& f = StepIf(*derivative, ChainStep::kMapGradient)->f;
    const int at = derivative->inputs[0];
    const Ids& readers = schedule_.readers[dz_];
    const bool needs_dz = std::any_of(readers.begin(), readers.end(), [&](int reader) {
      return std::count(absorbed_.begin(), absorbed_.end(), reader) == 0;
    });
    if (needs_dz || !FollowsFromX(f, at)) {
      if (!f.DerivativeUsesOutput()) {
        return;
      }
      y_ = at;
    }
    activation_ = f;
    dy_ = derivative->inputs[1];
    origin_ = origin_.Joined(derivative->origin);
  }

  // Whether the kernel can work out `at` from x, with this scale. If so, notes the shift it needs.
  bool FollowsFromX(const Elementwise& f, int at) {
    if (f.DerivativeUsesOutput()) {
      const Node* const activation = Step(at, ChainStep::kMap);
      if (activation == nullptr) {
        return false;
      }
      at = activation->inputs[0];
    }
    const Node* const sum = ChannelStep(at, ChainStep::kAdd);
    at = sum != nullptr ? sum->inputs[0] : at;
    const Node* const product = ChannelStep(at, ChainStep::kMultiply);
    at = product != nullptr ? product->inputs[0] : at;
    if (!IsStandardized(at) || (product != nullptr ? product->inputs[1] : kNoValue) != scale_) {
      return false;
    }
    shift_ = sum != nullptr ? sum->inputs[1] : kNoValue;
    return true;
  }

  const Schedule& schedule_;
  Graph& graph_;
  int anchor_;
  Node node_;
  Shape shape_;
  int dz_;
  Origin origin_;
  Ids absorbed_;  // The nodes that the kernel makes needless.
  Elementwise activation_;
  int scale_ = kNoValue;
  int shift_ = kNoValue;
  int y_ = kNoValue;
  int dy_ = kNoValue;
  int d_scale_ = kNoValue;
  int d_shift_ = kNoValue;
};

}  // namespace

bool FuseBatchNormGradients(const Schedule& schedule, Graph* graph) {
  bool changed = false;
  for (const int index : schedule.order) {
    if (graph->node(index).As<StandardizeGradientOp>() != nullptr) {
      changed |= BatchNormGradientMatch(schedule, graph, index).Rewrite();
    }
  }
  return changed;
}

}  // namespace caffe::graph
