#include "graph/ops/losses/cross_entropy.hpp"

#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/losses/classification.hpp"
#include "graph/ops/losses/softmax_loss.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/shape.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/sigmoid_loss.hpp"
#include "kernels/softmax.hpp"

namespace caffe::graph {
namespace {

Type ScalarLike(Value x) { return {Shape(), x.element()}; }

kernels::Targets TargetsOf(const LabelAttributes& attributes, const Tensor& values) {
  return {values, attributes.has_ignored, attributes.ignored};
}

class LabelLogLossOp final : public Operation {
 public:
  LabelLogLossOp(double floor, LabelAttributes labels)
      : floor_(floor), labels_(std::move(labels)) {}

  const char* name() const override { return "LabelLogLoss"; }
  std::string attributes() const override { return fmt::format("axis={}", labels_.axis); }
  Types Infer(const Values& x) const override { return {ScalarLike(x[0])}; }
  Tensors Run(const Call& x) const override {
    return {labels_.WithAdvice(
        [&] { return kernels::LabelLogLoss(x.context(), x[0], labels_.Of(x[1]), floor_).sum; })};
  }
  Values Gradient(const Backprop& node) const override {
    const Value is_label = OneHot(node.x[1], node.x[0].shape(), labels_);
    return {is_label / Clip(node.x[0], floor_, HUGE_VAL) * -node.dy[0]};
  }

 private:
  double floor_;
  LabelAttributes labels_;
};

// Gives the sum and the probabilities.
class WeightedSoftmaxLossOp final : public Operation {
 public:
  WeightedSoftmaxLossOp(int axis, double floor) : axis_(axis), floor_(floor) {}

  const char* name() const override { return "WeightedSoftmaxLoss"; }
  std::string attributes() const override { return fmt::format("axis={}", axis_); }
  Types Infer(const Values& x) const override { return {ScalarLike(x[0]), x[0].type()}; }
  Tensors Run(const Call& x) const override {
    using kernels::Elementwise;
    const Context& context = x.context();
    const Tensor probabilities = kernels::Softmax(context, x[0], axis_);
    const Tensor surprises = kernels::Map(
        context, Elementwise(Elementwise::kLog, 1, 0, -1),
        kernels::Map(context, Elementwise(Elementwise::kClip, floor_, HUGE_VAL), probabilities));
    return {kernels::SumTo(context, kernels::Multiply(context, x[1], surprises), Shape()),
            probabilities};
  }
  Values Gradient(const Backprop& node) const override {
    const Value weights = node.x[1];
    const Value totals = SumTo(weights, weights.shape().With(axis_, 1));
    return {(node.y[1] * totals - weights) * node.dy[0]};
  }
  size_t ScratchBytes(const Context& context, const Types& x) const override {
    return 2 * x[0].bytes();
  }

 private:
  int axis_;
  double floor_;
};

// scores, targets, dy -> dx.
class SigmoidLossGradientOp final : public Operation {
 public:
  explicit SigmoidLossGradientOp(LabelAttributes targets) : targets_(std::move(targets)) {}

  const char* name() const override { return "SigmoidLossGradient"; }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override {
    return {kernels::SigmoidLossGradient(x.context(), x[0], TargetsOf(targets_, x[1]), x[2])};
  }

 private:
  LabelAttributes targets_;
};

// Gives the sum and the count.
class SigmoidLossOp final : public Operation {
 public:
  explicit SigmoidLossOp(LabelAttributes targets) : targets_(std::move(targets)) {}

  const char* name() const override { return "SigmoidLoss"; }
  Types Infer(const Values& x) const override { return {ScalarLike(x[0]), ScalarLike(x[0])}; }
  Tensors Run(const Call& x) const override {
    const kernels::SummedLoss loss = targets_.WithAdvice(
        [&] { return kernels::SigmoidLoss(x.context(), x[0], TargetsOf(targets_, x[1])); });
    return {loss.sum, loss.count};
  }
  Values Gradient(const Backprop& node) const override {
    return {Apply<SigmoidLossGradientOp>({node.x[0], node.x[1], node.dy[0]}, targets_)};
  }

 private:
  LabelAttributes targets_;
};

}  // namespace

Value LabelLogLoss(Value probabilities, Value labels, double floor,
                   const LabelAttributes& attributes) {
  return Apply<LabelLogLossOp>({probabilities, labels}, floor, attributes);
}

CrossEntropy SoftmaxLoss(Value scores, Value labels, double floor,
                         const LabelAttributes& attributes) {
  const Values y = ApplyAll<SoftmaxLossOp>({scores, labels}, floor, attributes, scores.rank());
  return {y[0], StopGradient(y[1]), StopGradient(y[2])};
}

CrossEntropy WeightedSoftmaxLoss(Value scores, Value weights, int axis, double floor) {
  const Values y = ApplyAll<WeightedSoftmaxLossOp>({scores, weights}, axis, floor);
  return {y[0], Value(), StopGradient(y[1])};
}

CrossEntropy SigmoidLoss(Value scores, Value targets, const LabelAttributes& attributes) {
  const Values y = ApplyAll<SigmoidLossOp>({scores, targets}, attributes);
  return {y[0], StopGradient(y[1]), Value()};
}

}  // namespace caffe::graph
