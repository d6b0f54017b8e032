// The operations that implement Attention, declared here so that passes can match them.
#pragma once

#include "graph/graph.hpp"
#include "kernels/attention/attend.hpp"

namespace caffe::graph {

// What attention and its gradient share: their settings, and their first inputs.
class AttendingOp : public Operation {
 public:
  enum Input { kQueries, kKeys, kValues, kMask, kRandomKey, kSharedInputs };

  explicit AttendingOp(const kernels::AttentionSettings& settings) : settings_(settings) {}

  std::string attributes() const override;
  bool TakesNarrow(int input) const override { return input != kMask && input != kRandomKey; }
  NarrowResult narrow_result() const override { return NarrowResult::kOnRequest; }
  bool narrows_only_on_gpu() const override { return true; }

 protected:
  const kernels::AttentionSettings& settings() const { return settings_; }
  kernels::AttentionInputs InputsOf(const Call& x) const;

 private:
  kernels::AttentionSettings settings_;
};

// The second output holds the statistics of kernels::AttentionInputs, which only
// AttentionGradientOp can read.
class AttentionOp final : public AttendingOp {
 public:
  using AttendingOp::AttendingOp;

  const char* name() const override { return "Attention"; }
  Types Infer(const Values& x) const override;
  Tensors Run(const Call& x) const override;
  Values Gradient(const Backprop& node) const override;
  size_t ScratchBytes(const Context& context, const Types& x) const override;
  int narrow_matrices() const override { return 1; }
};

// Gives the gradients of the queries, the keys, the values and the scores.
class AttentionGradientOp final : public AttendingOp {
 public:
  // The forward pass's two outputs may be left out.
  enum LaterInput { kResultGradient = kSharedInputs, kResult, kStatistics };

  using AttendingOp::AttendingOp;

  const char* name() const override { return "AttentionGradient"; }
  Types Infer(const Values& x) const override;
  Tensors Run(const Call& x) const override;
  size_t ScratchBytes(const Context& context, const Types& x) const override;
  int narrow_matrices() const override { return 3; }
};

}  // namespace caffe::graph
