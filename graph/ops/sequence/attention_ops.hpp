// The operations that implement Attention, declared here so that passes can match them.
#pragma once

#include "graph/graph.hpp"
#include "kernels/attention/attend.hpp"

namespace caffe::graph {

// What attention and its gradient share: their settings, and their first inputs.
class AttentionOpBase : public Operation {
 public:
  enum Input { kQueries, kKeys, kValues, kMask, kRandomKey, kSharedInputs };

  explicit AttentionOpBase(const kernels::AttentionSettings& settings) : settings_(settings) {}

  std::string attributes() const override;
  bool AcceptsBfloat16(int input) const override { return input != kMask && input != kRandomKey; }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kOnRequest; }
  bool bfloat16_only_on_gpu() const override { return true; }

 protected:
  const kernels::AttentionSettings& settings() const { return settings_; }
  kernels::AttentionInputs InputsOf(const Call& x) const;

 private:
  kernels::AttentionSettings settings_;
};

// The second output holds the statistics of kernels::AttentionInputs, which only
// AttentionGradientOp can read.
class AttentionOp final : public AttentionOpBase {
 public:
  using AttentionOpBase::AttentionOpBase;

  const char* name() const override { return "Attention"; }
  Types Infer(const Values& x) const override;
  Tensors Run(const Call& x) const override;
  Values Gradient(const Backprop& node) const override;
  size_t ScratchBytes(const Context& context, const Types& x) const override;
  int bfloat16_matrix_outputs() const override { return 1; }
};

// Gives the gradients of the queries, the keys, the values and the scores.
class AttentionGradientOp final : public AttentionOpBase {
 public:
  // The forward pass's two outputs may be left out.
  enum LaterInput { kResultGradient = kSharedInputs, kResult, kStatistics };

  using AttentionOpBase::AttentionOpBase;

  const char* name() const override { return "AttentionGradient"; }
  Types Infer(const Values& x) const override;
  Tensors Run(const Call& x) const override;
  size_t ScratchBytes(const Context& context, const Types& x) const override;
  int bfloat16_matrix_outputs() const override { return 3; }
};

}  // namespace caffe::graph
