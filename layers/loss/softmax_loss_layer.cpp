#include "layers/loss/softmax_loss_layer.hpp"

#include <cfloat>

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/losses/cross_entropy.hpp"
#include "layers/loss/labels.hpp"
#include "layers/loss/normalization.hpp"
#include "layers/loss/soft_targets.hpp"

namespace caffe {

template <typename Dtype>
void SoftmaxWithLossLayer<Dtype>::Lower(Lowering& g) {
  const LossParameter& param = this->layer_param_.loss_param();
  const graph::Value scores = g.bottom(0);
  const graph::Value labels = g.bottom(1);
  const Shape shape = scores.shape();
  const int axis = ClassAxis(shape, this->layer_param_.softmax_param().axis(), labels.shape());
  CheckSoftTargets(param, shape[axis]);
  this->RefuseTargetGradients(g);
  const graph::LabelAttributes attributes = LabelAttributesOf(axis, param, "loss_param");
  const LossParameter::NormalizationMode mode = NormalizationOf(param, LossParameter::VALID);
  const auto divisor = [&](graph::Value valid) {
    return LossDivisor(param, mode, shape.count(0, axis), shape.count(axis + 1), valid);
  };
  graph::CrossEntropy loss;
  if (HasSoftTargets(param)) {
    const SoftTargets soft = SoftTargetsOf(param, labels, shape, attributes);
    loss = graph::WeightedSoftmaxLoss(scores, soft.weights, axis, FLT_MIN);
    g.set_top(0, loss.sum / (mode == LossParameter::VALID ? soft.total : divisor(soft.total)));
  } else {
    loss = graph::SoftmaxLoss(scores, labels, FLT_MIN, attributes);
    g.set_top(0, loss.sum / divisor(loss.count));
  }
  if (g.top_count() > 1) {
    g.set_top(1, loss.probabilities);
  }
}

DOPPIO_LAYER(SoftmaxWithLoss, kTuned, LayerKind::kLoss, LayerKind::kReadsClassLabels);
DOPPIO_READS_BLOCKS(SoftmaxWithLoss, "loss_param", "softmax_param");

}  // namespace caffe
