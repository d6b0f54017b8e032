// Batch normalisation of x: (N, C, ...). Statistics have the shape (C), and get no gradient.
#pragma once

#include "graph/ops/epilogue_host.hpp"
#include "kernels/batch_norm.hpp"

namespace caffe::graph {

struct Moments {
  Value mean;
  Value variance;  // Biased: divided by the count.
  // The rounding error of a batch's mean. Undefined for running statistics.
  Value mean_correction = Value();
};

Moments ChannelMoments(Value x);

// (x - mean) / sqrt(variance + eps). If the moments are ChannelMoments(x), the gradient of x
// includes the terms that flow through the mean and the variance.
Value Standardize(Value x, const Moments& moments, double eps);

// See kernels::NextRunningSums.
struct RunningSums {
  Value mean;
  Value variance;
  Value total;
};
RunningSums NextRunningSums(const RunningSums& sums, double fraction, const Moments& batch,
                            double unbias);

// A value with one number for each channel of x, shaped to broadcast against x.
Value PerChannel(Value numbers, Value x);

// The inputs of the two operations below.
enum StandardizeInput { kStandardized, kMean, kInverseDeviation, kMeanRest, kStandardizeInputs };

// The kernels' argument, built from those inputs.
kernels::Standardization StandardizationOf(const Call& x);

class StandardizeOp final : public EpilogueHost {
 public:
  const char* name() const override { return "Standardize"; }
  Types Infer(const Values& x) const override;
  Tensor RunWith(const Call& x, const kernels::Epilogue& epilogue) const override;
  Values Gradient(const Backprop& node) const override;
  bool AcceptsBfloat16(int input) const override { return input == kStandardized; }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kLikeInputs; }
};

// Takes the inputs of Standardize and then dy, and returns dx.
class StandardizeGradientOp final : public Operation {
 public:
  const char* name() const override { return "StandardizeGradient"; }
  Types Infer(const Values& x) const override { return {x[kStandardized].type()}; }
  Tensors Run(const Call& x) const override;
  bool AcceptsBfloat16(int input) const override {
    return input == kStandardized || input == kStandardizeInputs;
  }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kLikeInputs; }
};

}  // namespace caffe::graph
