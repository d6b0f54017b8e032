#include "layers/loss/soft_targets.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/check.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"

namespace caffe {
namespace {

Tensor FlooredAt(const Context& context, const Tensor& x, double floor) {
  return kernels::Map(context, kernels::Elementwise(kernels::Elementwise::kClip, floor, HUGE_VAL),
                      x);
}

// `x` times the weight of each class along `axis`.
Tensor ClassWeighted(const Context& context, const LossParameter& param, const Tensor& x,
                     int axis) {
  if (param.class_weight().empty()) {
    return x;
  }
  const Tensor weights =
      Tensor::FromVector<float>(Shape::Filled(x.rank(), 1).With(axis, param.class_weight_size()),
                                {param.class_weight().begin(), param.class_weight().end()});
  return kernels::Multiply(context, x, weights.To(x.type()));
}

}  // namespace

double LeastClassWeight(const LossParameter& param) {
  float least = 1;
  for (const float weight : param.class_weight()) {
    least = weight > 0 ? std::min(least, weight) : least;
  }
  return least;
}

void CheckSoftTargets(const LossParameter& param, int64_t classes) {
  DOPPIO_REQUIRE(param.label_smoothing() >= 0 && param.label_smoothing() <= 1,
                 "label_smoothing is {}, but must be from 0 to 1.", param.label_smoothing());
  DOPPIO_REQUIRE(param.class_weight().empty() || param.class_weight_size() == classes,
                 "it has {} class_weight for {} classes. Give one for each.",
                 param.class_weight_size(), classes);
  for (const float weight : param.class_weight()) {
    DOPPIO_REQUIRE(weight >= 0 && std::isfinite(weight),
                   "a class_weight is {}, but must be 0 or more.", weight);
  }
}

void RefuseSoftTargets(const LossParameter& param) {
  DOPPIO_REQUIRE(!HasSoftTargets(param),
                 "only SoftmaxWithLoss has class_weight and label_smoothing. Remove them from "
                 "loss_param.");
}

SoftTargets SoftTargetsOf(const Context& context, const LossParameter& param,
                          const kernels::Labels& labels, const Shape& scores) {
  const Tensor one_hot = kernels::OneHot(context, labels, scores);
  const Tensor hard = ClassWeighted(context, param, one_hot, labels.axis);
  const Tensor total =
      FlooredAt(context, kernels::SumTo(context, hard, Shape()), LeastClassWeight(param));
  const double smoothing = param.label_smoothing();
  if (smoothing == 0) {
    return {hard, total};
  }
  const Tensor counted = kernels::SumTo(context, one_hot, scores.With(labels.axis, 1));
  const Tensor smooth = kernels::WeightedSum(context, 1 - smoothing, one_hot,
                                             smoothing / scores[labels.axis], counted);
  return {ClassWeighted(context, param, smooth, labels.axis), total};
}

Tensor SoftLogLoss(const Context& context, const Tensor& probabilities, const Tensor& weights) {
  const Tensor surprises =
      kernels::Map(context, kernels::Elementwise(kernels::Elementwise::kLog, 1, 0, -1),
                   FlooredAt(context, probabilities, FLT_MIN));
  return kernels::SumTo(context, kernels::Multiply(context, weights, surprises), Shape());
}

Tensor SoftLogLossGradient(const Context& context, const Tensor& probabilities,
                           const Tensor& weights, int axis) {
  const Tensor each = kernels::SumTo(context, weights, weights.shape().With(axis, 1));
  return kernels::Subtract(context, kernels::Multiply(context, probabilities, each), weights);
}

}  // namespace caffe
