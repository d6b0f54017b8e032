#include "graph/passes/gates.hpp"

#include "graph/ops/convolution.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/passes/fusions/with_epilogue.hpp"
#include "graph/passes/schedule.hpp"
#include "kernels/tiled.hpp"

namespace caffe::graph {
namespace {

class GatedConvOp final : public LinearOp {
 public:
  static constexpr int kGate = kBias + 1;

  explicit GatedConvOp(const ConvOp& convolution) : convolution_(convolution) {}

  const char* name() const override { return "GatedConv"; }
  Types Infer(const Values& x) const override { return convolution_.Infer(x); }
  Tensor RunWith(const Call& x, const kernels::Epilogue& epilogue) const override {
    return kernels::ConvolveGated(x.context(), x[kFactor], x[kGate],
                                  {convolution_.geometry(), FiltersAt(x, kWeights), epilogue});
  }
  size_t ScratchBytes(const Context& context, const Types& x) const override {
    return convolution_.ScratchBytes(context, x);
  }
  bool AcceptsBfloat16(int input) const override { return input == kFactor; }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kOnRequest; }
  // It rounds the images itself, once they are gated.
  ElementType FactorType(const Context& context, const Shape& x, const Shape& weights,
                         kernels::WeightKind kind) const override {
    return ElementType::kFloat32;
  }
  std::shared_ptr<const kernels::PreparedWeights> Prepare(const Context& context,
                                                          const Tensor& weights) const override {
    return convolution_.Prepare(context, weights);
  }

 private:
  ConvOp convolution_;
};

bool IsPointwise(const kernels::ConvolutionGeometry& geometry) {
  const Shape ones = {1, 1};
  return geometry.kernel == ones && geometry.stride == ones && geometry.groups == 1 &&
         !geometry.IsPadded();
}

void TakeGate(const Schedule& schedule, int index, Graph* graph) {
  const auto* const conv = HostOf<ConvOp>(graph->node(index));
  if (conv == nullptr || !IsPointwise(conv->geometry())) {
    return;
  }
  const int gated = graph->node(index).inputs[LinearOp::kFactor];
  if (graph->is_given(gated) || schedule.OnlyReader(gated) != index) {
    return;
  }
  const Node& product = graph->node(graph->producer(gated));
  if (StepIf(product, kernels::ChainStep::kMultiply) == nullptr) {
    return;
  }
  const Shape& shape = graph->type(gated).shape;
  const bool gate_first = graph->type(product.inputs[0]).shape != shape;
  const int images = product.inputs[gate_first ? 1 : 0];
  const int gate = product.inputs[gate_first ? 0 : 1];
  if (graph->type(images).shape != shape ||
      graph->type(gate).shape != Shape{shape[0], shape[1], 1, 1}) {
    return;
  }
  Node node = WithEpilogueOp::Of(graph->node(index));
  node.inputs[LinearOp::kFactor] = images;
  node.inputs.insert(node.inputs.begin() + GatedConvOp::kGate, gate);
  node.op =
      node.As<WithEpilogueOp>()->WithHost(std::make_shared<GatedConvOp>(*conv), node.inputs.size());
  node.origin = product.origin.Joined(node.origin);
  graph->Replace(index, std::move(node));
}

}  // namespace

void FuseGates(const Context& context, Graph* graph) {
  if (context.backend != Backend::kCpu) {
    return;
  }
  const Schedule schedule = ScheduleOf(*graph);
  for (const int index : schedule.order) {
    TakeGate(schedule, index, graph);
  }
}

}  // namespace caffe::graph
