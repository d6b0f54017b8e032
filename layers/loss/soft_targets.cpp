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

// `x` times the weight of each class along `axis`.
graph::Value ClassWeighted(const LossParameter& param, graph::Value x, int axis) {
  if (param.class_weight().empty()) {
    return x;
  }
  const Tensor weights =
      Tensor::FromVector<float>(Shape::Filled(x.rank(), 1).With(axis, param.class_weight_size()),
                                {param.class_weight().begin(), param.class_weight().end()});
  return x * graph::Constant(x, weights);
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

SoftTargets SoftTargetsOf(const LossParameter& param, graph::Value labels, const Shape& scores,
                          const graph::LabelAttributes& attributes) {
  const int axis = attributes.axis;
  const graph::Value one_hot = graph::OneHot(labels, scores, attributes);
  const graph::Value hard = ClassWeighted(param, one_hot, axis);
  const graph::Value total = graph::Clip(graph::SumTo(hard, {}), LeastClassWeight(param), HUGE_VAL);
  const double smoothing = param.label_smoothing();
  if (smoothing == 0) {
    return {hard, total};
  }
  const graph::Value counted = graph::SumTo(one_hot, scores.With(axis, 1));
  const graph::Value smooth = (1 - smoothing) * one_hot + smoothing / scores[axis] * counted;
  return {ClassWeighted(param, smooth, axis), total};
}

}  // namespace caffe
