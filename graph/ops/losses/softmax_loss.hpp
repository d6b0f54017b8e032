// The operations that implement SoftmaxLoss, declared here so that passes can match them.
#pragma once

#include <utility>

#include "graph/graph.hpp"
#include "graph/ops/losses/labels.hpp"

namespace caffe::graph {

// The inputs are the scores and the labels.
class SoftmaxLossOp final : public Operation {
 public:
  // The last two are the members of kernels::SoftmaxNormalizers.
  enum Output { kSum, kCount, kProbabilities, kLargest, kTotal };

  SoftmaxLossOp(double floor, LabelAttributes labels, int rank)
      : floor_(floor), labels_(std::move(labels)), rank_(rank) {}

  bool has_classes_last() const { return labels_.axis == rank_ - 1; }

  const char* name() const override { return "SoftmaxLoss"; }
  std::string attributes() const override;
  Types Infer(const Values& x) const override;
  Tensors Run(const Call& x) const override;
  Values Gradient(const Backprop& node) const override;
  bool AcceptsBfloat16(int input) const override { return input == 0 && has_classes_last(); }
  bool bfloat16_only_on_gpu() const override { return true; }

 private:
  double floor_;
  LabelAttributes labels_;
  int rank_;
};

// probabilities, labels, dy -> dx.
class SoftmaxLossGradientOp final : public Operation {
 public:
  explicit SoftmaxLossGradientOp(LabelAttributes labels) : labels_(std::move(labels)) {}

  const LabelAttributes& labels() const { return labels_; }

  const char* name() const override { return "SoftmaxLossGradient"; }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override;

 private:
  LabelAttributes labels_;
};

// The same gradient, computed from the scores. The two normalisers follow dy as inputs.
class LossOfScoresGradientOp final : public Operation {
 public:
  explicit LossOfScoresGradientOp(LabelAttributes labels) : labels_(std::move(labels)) {}

  const char* name() const override { return "LossOfScoresGradient"; }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override;
  bool AcceptsBfloat16(int input) const override { return input == 0; }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kOnRequest; }
  int bfloat16_matrix_outputs() const override { return 1; }
  bool bfloat16_only_on_gpu() const override { return true; }

 private:
  LabelAttributes labels_;
};

}  // namespace caffe::graph
