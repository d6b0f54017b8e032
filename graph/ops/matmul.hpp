#pragma once

#include "graph/ops/linear_op.hpp"

namespace caffe::graph {

// a: (..., M, K), b: (..., K, N) -> (..., M, N). The leading axes broadcast as in NumPy.
Value MatMul(Value a, Value b);

// A fully connected layer. x: (M, K), weights: (N, K) if `transpose_weights`, else (K, N), and an
// optional bias: (N) -> (M, N).
Value Gemm(Value x, Value weights, Value bias, bool transpose_weights);

class MatMulOp final : public Operation {
 public:
  const char* name() const override { return "MatMul"; }
  Types Infer(const Values& x) const override;
  Tensors Run(const Call& x) const override;
  Values Gradient(const Backprop& node) const override;
  size_t ScratchBytes(const Context& context, const Types& x) const override;
  bool AcceptsBfloat16(int input) const override { return true; }
  bool bfloat16_only_on_gpu() const override { return true; }
};

class GemmOp final : public LinearOp {
 public:
  GemmOp(int64_t rows, bool transpose_weights)
      : rows_(rows), transpose_weights_(transpose_weights) {}

  const char* name() const override { return "Gemm"; }
  std::string attributes() const override { return transpose_weights_ ? "transB=1" : ""; }
  Types Infer(const Values& x) const override;
  Tensor RunWith(const Call& x, const kernels::Epilogue& epilogue) const override;
  Values Gradient(const Backprop& node) const override;
  size_t ScratchBytes(const Context& context, const Types& x) const override;
  ElementType FactorType(const Context& context, const Shape& x, const Shape& weights,
                         kernels::WeightKind kind) const override;
  std::shared_ptr<const kernels::PreparedWeights> Prepare(const Context& context,
                                                          const Tensor& weights) const override;
  bool AcceptsBfloat16(int input) const override { return input == kFactor; }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kOnRequest; }
  int bfloat16_matrix_outputs() const override { return 1; }
  bool bfloat16_only_on_gpu() const override { return true; }

 private:
  // The shape of the weights as one filter for each output.
  Shape FiltersShape(const Shape& weights) const;

  int64_t rows_;
  bool transpose_weights_;
};

}  // namespace caffe::graph
