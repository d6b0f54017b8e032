#include "graph/ops/matmul.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/shape.hpp"
#include "graph/passes/fusions/patterns.hpp"
#include "kernels/gemm.hpp"

namespace caffe::graph {
namespace {

// Its inputs are x, the weights as (N, K) or none, and dy. Its outputs are their gradients, with
// that of the bias last.
class GemmGradientOp final : public Operation {
 public:
  explicit GemmGradientOp(bool transposed) : transposed_(transposed) {}

  const char* name() const override { return "GemmGradient"; }
  std::string attributes() const override { return transposed_ ? "" : "transB=1"; }
  Types Infer(const Values& x) const override {
    const int64_t inputs = x[0].size(1);
    const int64_t outputs = x[2].size(1);
    const Shape weights = transposed_ ? Shape{inputs, outputs} : Shape{outputs, inputs};
    return {x[0].type(), {weights, x[2].element()}, {Shape{outputs}, x[2].element()}};
  }
  Tensors Run(const Call& x) const override {
    const kernels::GemmGradients gradients = kernels::GemmGradient(
        x.context(), x[0], x.operand(1).factor(), x[2], {x.wants(2), transposed_, x.narrows()});
    return {gradients.dx, gradients.d_weights, gradients.d_bias};
  }
  bool AcceptsBfloat16(int input) const override { return true; }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kOnRequest; }
  int bfloat16_matrix_outputs() const override { return 1; }
  bool bfloat16_only_on_gpu() const override { return true; }

 private:
  bool transposed_;
};

// Whether the backward pass has `value` from its start, so that it waits for no gradient.
bool IsFromForwardPass(const Graph& graph, int value) {
  if (graph.is_given(value)) {
    return true;
  }
  const Node& node = graph.node(graph.producer(value));
  return node.on_demand || (node.op->is_view() && IsFromForwardPass(graph, node.inputs[0]));
}

// The matrix that `value` is the transpose of, or none.
int MatrixBeforeTranspose(const Graph& graph, int value) {
  const Node* const node = graph.ProducerIf<TransposeOp>(value);
  const bool swaps = node != nullptr && node->As<TransposeOp>()->order() == Shape{1, 0};
  return swaps ? node->inputs[0] : kNoValue;
}

// `anchor` is the gradient of the weights: the transpose of x times dy if `transposed`, and
// otherwise the transpose of dy times x. False if nothing else of its layer reads dy.
bool JoinGradientsAt(const Schedule& schedule, int anchor, int x, int dy, bool transposed,
                     Graph* graph) {
  if (!IsFromForwardPass(*graph, x)) {
    return false;
  }
  const Node product = graph->node(anchor);
  int weights = kNoValue;
  int dx = kNoValue;
  int d_bias = kNoValue;
  for (const int reader : schedule.readers[dy]) {
    const Node& node = graph->node(reader);
    if (node.on_demand || node.outputs.size() != 1 || node.origin.first != product.origin.first ||
        graph->producer(node.outputs[0]) != reader || reader == anchor) {
      continue;
    }
    const Shape& shape = graph->type(node.outputs[0]).shape;
    if (node.As<MatMulOp>() != nullptr && node.inputs[0] == dy && shape == graph->type(x).shape &&
        IsFromForwardPass(*graph, node.inputs[1])) {
      weights = node.inputs[1];
      dx = node.outputs[0];
    } else if (node.As<ReduceSumOp>() != nullptr && shape == graph->type(dy).shape.Sub(1)) {
      d_bias = node.outputs[0];
    }
  }
  if (dx == kNoValue && d_bias == kNoValue) {
    return false;
  }
  graph->Replace(anchor, {std::make_shared<GemmGradientOp>(transposed),
                          {x, weights, dy},
                          {dx, product.outputs[0], d_bias},
                          product.origin});
  return true;
}

}  // namespace

bool FuseGemmGradients(const Schedule& schedule, Graph* graph) {
  bool changed = false;
  for (const int index : schedule.order) {
    const Node& node = graph->node(index);
    if (node.As<MatMulOp>() == nullptr || node.on_demand ||
        graph->producer(node.outputs[0]) != index) {
      continue;
    }
    const int left = MatrixBeforeTranspose(*graph, node.inputs[0]);
    const int right = node.inputs[1];
    if (left != kNoValue && graph->type(right).shape.rank() == 2) {
      changed |= JoinGradientsAt(schedule, index, right, left, /*transposed=*/false, graph) ||
                 JoinGradientsAt(schedule, index, left, right, /*transposed=*/true, graph);
    }
  }
  return changed;
}

}  // namespace caffe::graph
