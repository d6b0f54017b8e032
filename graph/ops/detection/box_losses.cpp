#include "graph/ops/detection/box_losses.hpp"

#include <cfloat>
#include <cmath>

#include "base/check.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/shape.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/indexing.hpp"
#include "kernels/sigmoid_loss.hpp"
#include "kernels/softmax.hpp"

namespace caffe::graph {
namespace {

// A loss, and its derivative in each element of its input.
struct Penalty {
  Tensor value;
  Tensor derivative;
};

// (sigma x)^2 / 2 near 0, continued by straight lines from where its slope is `steepest`.
Penalty SmoothL1Penalty(const Context& context, const Tensor& x, double sigma, double steepest) {
  const kernels::Elementwise limit(kernels::Elementwise::kClip, -steepest, steepest);
  const Tensor slope = kernels::Map(context, limit, kernels::Scaled(context, x, sigma * sigma));
  const Tensor run = kernels::WeightedSum(context, 1, x, -0.5 / (sigma * sigma), slope);
  return {kernels::Multiply(context, slope, run), slope};
}

// The second output is the derivative.
class SmoothL1Op final : public Operation {
 public:
  explicit SmoothL1Op(double sigma) : sigma_(sigma) {}

  const char* name() const override { return "SmoothL1"; }
  std::string attributes() const override { return fmt::format("sigma={:g}", sigma_); }
  Types Infer(const Values& x) const override { return {x[0].type(), x[0].type()}; }
  Tensors Run(const Call& x) const override {
    const Penalty penalty = SmoothL1Penalty(x.context(), x[0], sigma_, 1);
    return {penalty.value, penalty.derivative};
  }
  Values Gradient(const Backprop& node) const override { return {node.y[1] * node.dy[0]}; }
  size_t ScratchBytes(const Context& context, const Types& x) const override {
    return x[0].bytes();
  }

 private:
  double sigma_;
};

class HardestRegionsOp final : public Operation {
 public:
  explicit HardestRegionsOp(int64_t count) : count_(count) {}

  const char* name() const override { return "HardestRegions"; }
  std::string attributes() const override { return fmt::format("count={}", count_); }
  Types Infer(const Values& x) const override { return {x[1].type()}; }
  Tensors Run(const Call& x) const override {
    return {kernels::HardestRegions(x.context(), x[0], x[1], count_)};
  }
  Values Gradient(const Backprop& node) const override { return {}; }

 private:
  int64_t count_;
};

// The rows at `indices`, where a row runs along the last axis.
Tensor PickedRows(const Context& context, const Tensor& x, const Tensor& indices) {
  const int64_t width = x.size(-1);
  return kernels::Gather(context, context.Reshaped(x, {x.count() / width, width}), indices);
}

// The reverse: zeros of `shape`, with `rows` at `indices`.
Tensor PlacedRows(const Context& context, const Tensor& rows, const Tensor& indices,
                  const Shape& shape) {
  return context.Reshaped(kernels::ScatterAdd(context, rows, indices, shape.count() / rows.size(1)),
                          shape);
}

// These two sum the losses of the rows that they are given.

Penalty OffsetLoss(const Context& context, const Tensor& rows, const kernels::PriorTargets& targets,
                   bool squared, double weight) {
  const Tensor errors = kernels::Multiply(
      context, kernels::Subtract(context, rows, targets.offsets), targets.weights);
  const Penalty each = SmoothL1Penalty(context, errors, 1, squared ? HUGE_VAL : 1);
  return {kernels::Scaled(context, kernels::SumTo(context, each.value, {}), weight),
          kernels::Scaled(context, kernels::Multiply(context, each.derivative, targets.weights),
                          weight)};
}

Penalty ScoreLoss(const Context& context, const Tensor& rows, const Tensor& classes,
                  bool logistic) {
  const kernels::Labels labels = {classes, 1, true, -1};
  const Tensor one = context.Full({}, rows.type(), 1);
  if (logistic) {
    const kernels::Targets targets = {kernels::OneHot(context, labels, rows.shape()), false, 0};
    return {kernels::SigmoidLoss(context, rows, targets).sum,
            kernels::SigmoidLossGradient(context, rows, targets, one)};
  }
  const Tensor probabilities = kernels::Softmax(context, rows, 1);
  return {kernels::LabelLogLoss(context, probabilities, labels, FLT_MIN).sum,
          kernels::SoftmaxLossGradient(context, probabilities, labels, one)};
}

// It is one operation because the numbers of matched and of mined priors depend on the data. It
// gives the sum, the matches, and the sum's derivatives in the offsets and in the scores.
class MultiBoxLossOp final : public Operation {
 public:
  MultiBoxLossOp(const kernels::TargetRules& rules, double offset_weight)
      : rules_(rules), offset_weight_(offset_weight) {}

  const char* name() const override { return "MultiBoxLoss"; }
  Types Infer(const Values& x) const override {
    const Type scalar = {Shape(), x[0].element()};
    return {scalar, scalar, x[0].type(), x[1].type()};
  }
  Tensors Run(const Call& x) const override {
    const Context& context = x.context();
    const Tensor& offsets = x[0];
    const Tensor& scores = x[1];
    const kernels::PriorTargets targets =
        kernels::MatchPriors(context, {offsets, scores, x[2]}, x[3], rules_);
    const Penalty located = OffsetLoss(context, PickedRows(context, offsets, targets.located),
                                       targets, rules_.squared, offset_weight_);
    const Penalty scored = ScoreLoss(context, PickedRows(context, scores, targets.scored),
                                     targets.labels, rules_.logistic);
    return {kernels::Add(context, located.value, scored.value),
            context.Full({}, offsets.type(), targets.located.count()),
            x.wants(2) ? PlacedRows(context, located.derivative, targets.located, offsets.shape())
                       : Tensor(),
            x.wants(3) ? PlacedRows(context, scored.derivative, targets.scored, scores.shape())
                       : Tensor()};
  }
  Values Gradient(const Backprop& node) const override {
    return {node.y[2] * node.dy[0], node.y[3] * node.dy[0]};
  }

 private:
  kernels::TargetRules rules_;
  double offset_weight_;
};

// It gives the loss, and its derivatives in the offsets and in the scores.
class DenseBoxLossOp final : public Operation {
 public:
  explicit DenseBoxLossOp(const kernels::DenseBoxRules& rules) : rules_(rules) {}

  const char* name() const override { return "DenseBoxLoss"; }
  Types Infer(const Values& x) const override {
    return {{Shape(), x[0].element()}, x[0].type(), x[1].type()};
  }
  Tensors Run(const Call& x) const override {
    const kernels::LossOfPriors loss =
        kernels::DenseBoxLoss(x.context(), {x[0], x[1], x[2]}, x[3], rules_);
    return {loss.value, loss.offset_derivatives, loss.score_derivatives};
  }
  Values Gradient(const Backprop& node) const override {
    return {node.y[1] * node.dy[0], node.y[2] * node.dy[0]};
  }

 private:
  kernels::DenseBoxRules rules_;
};

}  // namespace

Value SmoothL1(Value x, double sigma) { return Apply<SmoothL1Op>({x}, sigma); }

Value HardestRegions(Value images, Value losses, int64_t count) {
  return Apply<HardestRegionsOp>({images, losses}, count);
}

MatchedLoss MultiBoxLoss(const PriorPredictions& predictions, Value objects,
                         const kernels::TargetRules& rules, double offset_weight) {
  const Values y = ApplyAll<MultiBoxLossOp>(
      {predictions.offsets, predictions.scores, predictions.priors, objects}, rules, offset_weight);
  return {y[0], StopGradient(y[1])};
}

Value DenseBoxLoss(const PriorPredictions& predictions, Value objects,
                   const kernels::DenseBoxRules& rules) {
  return Apply<DenseBoxLossOp>(
      {predictions.offsets, predictions.scores, predictions.priors, objects}, rules);
}

}  // namespace caffe::graph
