#include "graph/ops/matmul.hpp"

#include "base/check.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/shape.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/batched_matmul.hpp"
#include "kernels/gemm.hpp"

namespace caffe::graph {

Value MatMul(Value a, Value b) { return Apply<MatMulOp>({a, b}); }

Value Gemm(Value x, Value weights, Value bias, bool transpose_weights) {
  return Apply<GemmOp>({x, weights, bias}, x.rank() > 0 ? x.size(0) : 0, transpose_weights);
}

Types MatMulOp::Infer(const Values& x) const {
  return {{kernels::BatchedProductShape(x[0].shape(), x[1].shape()), x[0].element()}};
}

Tensors MatMulOp::Run(const Call& x) const {
  const bool matrices = x[0].rank() == 2 && x[1].rank() == 2;
  return {matrices ? kernels::MatMul(x.context(), x[0], x.operand(1).factor())
                   : kernels::BatchedMatMul(x.context(), x[0], x[1])};
}

Values MatMulOp::Gradient(const Backprop& node) const {
  const Value a = node.x[0];
  const Value b = node.x[1];
  return {SumTo(MatMul(node.dy[0], Transpose(b)), a.shape()),
          SumTo(MatMul(Transpose(a), node.dy[0]), b.shape())};
}

size_t MatMulOp::ScratchBytes(const Context& context, const Types& x) const {
  return kernels::MatMulScratchBytes(context, x[0].shape, x[1].shape, /*b_transposed=*/false);
}

Types GemmOp::Infer(const Values& x) const {
  DOPPIO_REQUIRE(
      x[0].rank() == 2 && x[1].rank() == 2 && x[0].size(1) == x[1].size(transpose_weights_ ? 1 : 0),
      "weights of {} do not fit an input of {}.", x[1].shape(), x[0].shape());
  const int64_t outputs = x[1].size(transpose_weights_ ? 0 : 1);
  DOPPIO_REQUIRE(!x[2].defined() || x[2].shape() == Shape{outputs},
                 "a bias of {} does not fit {} outputs.", x[2].shape(), outputs);
  return {{{x[0].size(0), outputs}, x[0].element()}};
}

Tensor GemmOp::RunWith(const Call& x, const kernels::Epilogue& epilogue) const {
  const Operand& weights = x.operand(kWeights);
  kernels::Filters filters = {weights.factor(), x[kBias], weights.prepared, weights.steady};
  const auto* const columns =
      dynamic_cast<const kernels::TransposedWeights*>(weights.prepared.get());
  // A net that shares the weights may have prepared them the other way round.
  if (weights.prepared != nullptr && (columns == nullptr) != transpose_weights_) {
    DOPPIO_REQUIRE(!weights.prepared->input().narrows(),
                   "its int8 weights are those of a layer with another `transpose`.");
    filters.weights = std::exchange(filters.prepared, nullptr)->Restore();
  } else if (columns != nullptr) {
    filters.prepared = columns->filters();
  }
  if (filters.prepared == nullptr && !transpose_weights_) {
    filters.weights = filters.weights.Transposed();
  }
  return kernels::Gemm(x.context(), x[kFactor], filters, epilogue);
}

Values GemmOp::Gradient(const Backprop& node) const {
  const Value x = node.x[0];
  const Value weights = node.x[1];
  const Value dy = node.dy[0];
  const Value d_weights = transpose_weights_ ? MatMul(Transpose(dy), x) : MatMul(Transpose(x), dy);
  const Value d_bias = SumTo(dy, {dy.size(1)});
  return {MatMul(dy, transpose_weights_ ? weights : Transpose(weights)), d_weights, d_bias};
}

size_t GemmOp::ScratchBytes(const Context& context, const Types& x) const {
  // An input that is left out is empty, and those after the bias are an epilogue's.
  const bool has_epilogue = x[kBias].bytes() > 0 || x.size() > 3;
  const Shape y = {rows_, FiltersShape(x[kWeights].shape)[0]};
  return kernels::GemmScratchBytes(context,
                                   {kernels::ConvolutionCall::kForward,
                                    {},
                                    x[kFactor].shape,
                                    y,
                                    x[kFactor].element,
                                    has_epilogue},
                                   transpose_weights_);
}

ElementType GemmOp::FactorType(const Context& context, const Shape& x, const Shape& weights,
                               kernels::WeightKind kind) const {
  return kernels::FactorType(context, {}, x, FiltersShape(weights), kind);
}

std::shared_ptr<const kernels::PreparedWeights> GemmOp::Prepare(const Context& context,
                                                                const Tensor& weights) const {
  auto filters =
      kernels::PrepareGemm(context, rows_, transpose_weights_ ? weights : weights.Transposed());
  return filters == nullptr || transpose_weights_
             ? filters
             : std::make_shared<kernels::TransposedWeights>(filters);
}

Shape GemmOp::FiltersShape(const Shape& weights) const {
  return transpose_weights_ ? weights : Shape{weights[1], weights[0]};
}

}  // namespace caffe::graph
