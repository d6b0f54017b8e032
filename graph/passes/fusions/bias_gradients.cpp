#include "graph/ops/elementwise.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/shape.hpp"
#include "graph/passes/fusions/channels.hpp"
#include "graph/passes/fusions/patterns.hpp"
#include "kernels/bias_gradient.hpp"

namespace caffe::graph {
namespace {

// y, dy -> the gradient before a ReLU, and its sum for each channel.
class ReluBiasGradientOp final : public Operation {
 public:
  explicit ReluBiasGradientOp(Type sum) : sum_(std::move(sum)) {}

  const char* name() const override { return "ReluBiasGradient"; }
  Types Infer(const Values& x) const override { return {{x[0].shape(), x[0].element()}, sum_}; }
  Tensors Run(const Call& x) const override {
    const kernels::BiasGradients gradients = kernels::ReluBiasGradient(x.context(), x[0], x[1]);
    return {gradients.dz, gradients.bias.Reshape(sum_.shape)};
  }
  bool AcceptsBfloat16(int input) const override { return true; }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kLikeInputs; }

 private:
  Type sum_;
};

bool IsReluGradientOfImages(const Node& node, const Graph& graph) {
  const kernels::ChainStep* const step = StepIf(node, kernels::ChainStep::kMapGradient);
  if (step == nullptr || step->f.kind != kernels::Elementwise::kRelu || step->f.a != 0) {
    return false;
  }
  const Shape& shape = graph.type(node.inputs[0]).shape;
  return shape.rank() > 2 && shape == graph.type(node.inputs[1]).shape;
}

}  // namespace

bool FuseBiasGradients(const Schedule& schedule, Graph* graph) {
  bool changed = false;
  for (const int index : schedule.order) {
    if (!IsReluGradientOfImages(graph->node(index), *graph)) {
      continue;
    }
    const Node derivative = graph->node(index);
    const int dy = derivative.inputs[1];
    if (graph->ProducerIf<ElementwiseOp>(dy) != nullptr && schedule.OnlyReader(dy) == index) {
      continue;  // As one chain, those two save more.
    }
    const int dz = derivative.outputs[0];
    const int next = schedule.OnlyReader(dz);
    const bool is_made_dense = next >= 0 && graph->node(next).As<DenseOp>() != nullptr;
    for (const int reader : schedule.readers[is_made_dense ? graph->node(next).outputs[0] : dz]) {
      const Node sum = graph->node(reader);
      if (sum.As<ReduceSumOp>() != nullptr &&
          IsPerChannel(graph->type(sum.outputs[0]).shape, graph->type(dz).shape)) {
        graph->Replace(index, {std::make_shared<ReluBiasGradientOp>(graph->type(sum.outputs[0])),
                               derivative.inputs,
                               {dz, sum.outputs[0]},
                               derivative.origin.Joined(sum.origin)});
        changed = true;
        break;
      }
    }
  }
  return changed;
}

}  // namespace caffe::graph
