// Convolution over any number of spatial axes.
#pragma once

#include <memory>

#include "graph/ops/linear_op.hpp"

namespace caffe::graph {

// x: (N, C, size...), weights: (K, C / groups, kernel...), an optional bias: (K)
// -> (N, K, output size...).
Value Conv(Value x, Value weights, Value bias, const kernels::ConvolutionGeometry& geometry);

// Transposed convolution, with no bias. x: (N, K, output size...) -> `shape`: (N, C, size...).
Value ConvTranspose(Value x, Value weights, const Shape& shape,
                    const kernels::ConvolutionGeometry& geometry);

class ConvOp final : public LinearOp {
 public:
  explicit ConvOp(const kernels::ConvolutionGeometry& geometry) : geometry_(geometry) {}

  const kernels::ConvolutionGeometry& geometry() const { return geometry_; }

  const char* name() const override { return "Conv"; }
  std::string attributes() const override;
  Types Infer(const Values& x) const override;
  Tensor RunWith(const Call& x, const kernels::Epilogue& epilogue) const override;
  Values Gradient(const Backprop& node) const override;
  size_t ScratchBytes(const Context& context, const Types& x) const override;
  bool AcceptsBfloat16(int input) const override { return input == kFactor; }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kOnRequest; }
  ElementType FactorType(const Context& context, const Shape& x, const Shape& weights,
                         kernels::WeightKind kind) const override {
    return kernels::FactorType(context, geometry_, x, weights, kind);
  }
  std::shared_ptr<const kernels::PreparedWeights> Prepare(const Context& context,
                                                          const Tensor& weights) const override;

 private:
  kernels::ConvolutionGeometry geometry_;
};

}  // namespace caffe::graph
