#include "layers/loss/soft_targets.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/losses/classification.hpp"
#include "graph/ops/reduction.hpp"

namespace caffe {
namespace {

using ClassWeights = google::protobuf::RepeatedField<float>;

// `x` times the weight of each class along `axis`, if there are any.
graph::Value ClassWeighted(const ClassWeights& weights, graph::Value x, int axis) {
  if (weights.empty()) {
    return x;
  }
  const Shape shape = Shape::Filled(x.rank(), 1).With(axis, weights.size());
  return x * graph::Constant(x, Tensor::FromVector<float>(shape, {weights.begin(), weights.end()}));
}

void CheckClassWeights(const char* name, const ClassWeights& weights, int64_t classes) {
  DOPPIO_REQUIRE(weights.size() == classes, "it has {} {} for {} classes. Give one for each.",
                 weights.size(), name, classes);
  for (const float weight : weights) {
    DOPPIO_REQUIRE(weight >= 0 && std::isfinite(weight), "a {} is {}, but must be 0 or more.", name,
                   weight);
  }
}

}  // namespace

double ClassWeightLowerBound(const LossParameter& param) {
  float least = 1;
  for (const float weight : param.class_weight()) {
    least = weight > 0 ? std::min(least, weight) : least;
  }
  return least;
}

void CheckSoftTargets(const LossParameter& param, int64_t classes) {
  DOPPIO_REQUIRE(param.label_smoothing() >= 0 && param.label_smoothing() <= 1,
                 "label_smoothing is {}, but must be from 0 to 1.", param.label_smoothing());
  DOPPIO_REQUIRE(param.class_weight().empty() || !param.weight_by_label_freqs(),
                 "it has both class_weight and weight_by_label_freqs. Keep one.");
  if (param.weight_by_label_freqs()) {
    CheckClassWeights("class_weighting", param.class_weighting(), classes);
  } else if (!param.class_weight().empty()) {
    CheckClassWeights("class_weight", param.class_weight(), classes);
  }
}

void RefuseSoftTargets(const LossParameter& param) {
  DOPPIO_REQUIRE(
      !HasSoftTargets(param),
      "only SoftmaxWithLoss has class_weight, label_smoothing and weight_by_label_freqs. "
      "Remove them from loss_param.");
}

SoftTargets SoftTargetsOf(const LossParameter& param, graph::Value labels, const Shape& scores,
                          const graph::LabelAttributes& attributes) {
  const int axis = attributes.axis;
  const graph::Value one_hot = graph::OneHot(labels, scores, attributes);
  const graph::Value hard = ClassWeighted(param.class_weight(), one_hot, axis);
  const graph::Value total =
      graph::Clip(graph::SumTo(hard, {}), ClassWeightLowerBound(param), HUGE_VAL);
  const double smoothing = param.label_smoothing();
  if (smoothing == 0) {
    return {param.weight_by_label_freqs() ? ClassWeighted(ClassLossWeights(param), one_hot, axis)
                                          : hard,
            total};
  }
  const graph::Value counted = graph::SumTo(one_hot, scores.With(axis, 1));
  const graph::Value smooth = (1 - smoothing) * one_hot + smoothing / scores[axis] * counted;
  return {ClassWeighted(ClassLossWeights(param), smooth, axis), total};
}

}  // namespace caffe
