// Convolution over any number of spatial axes.
#pragma once

#include <memory>

#include "graph/ops/epilogue_host.hpp"
#include "kernels/convolution.hpp"

namespace caffe::graph {

struct ConvolutionAttributes {
  kernels::ConvolutionGeometry geometry;
  // What the back end keeps for this convolution and its gradients, from one program to the next.
  std::shared_ptr<kernels::KernelCache> cache;
};

// x: (N, C, size...), weights: (K, C / groups, kernel...), an optional bias: (K)
// -> (N, K, output size...).
Value Conv(Value x, Value weights, Value bias, const ConvolutionAttributes& attributes);

// The transpose of that, with no bias. x: (N, K, output size...) -> `shape`: (N, C, size...).
Value ConvTranspose(Value x, Value weights, const Shape& shape,
                    const ConvolutionAttributes& attributes);

class ConvOp final : public EpilogueHost {
 public:
  explicit ConvOp(ConvolutionAttributes attributes) : attributes_(std::move(attributes)) {}

  const char* name() const override { return "Conv"; }
  std::string attributes() const override;
  Types Infer(const Values& x) const override;
  Tensor RunWith(const Call& x, const kernels::Epilogue& epilogue) const override;
  Values Gradient(const Backprop& node) const override;
  size_t ScratchBytes(const Context& context, const Types& x) const override;
  bool TakesPrepared(int input) const override { return input == 1; }
  std::shared_ptr<const kernels::PreparedWeights> Prepare(const Context& context,
                                                          const Tensor& weights) const override;

 private:
  ConvolutionAttributes attributes_;
};

}  // namespace caffe::graph
