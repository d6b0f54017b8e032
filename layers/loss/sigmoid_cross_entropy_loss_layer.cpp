#include "layers/loss/sigmoid_cross_entropy_loss_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/losses/cross_entropy.hpp"
#include "graph/ops/shape.hpp"
#include "layers/loss/balanced_loss.hpp"
#include "layers/loss/labels.hpp"
#include "layers/loss/normalization.hpp"
#include "layers/loss/soft_targets.hpp"

namespace caffe {

template <typename Dtype>
void SigmoidCrossEntropyLossLayer<Dtype>::Lower(Lowering& g) {
  const LossParameter& param = this->layer_param_.loss_param();
  const Shape shape = g.bottom(0).shape();
  const graph::Value targets = g.bottom(1);
  this->CheckBatchSizes(shape, targets.shape());
  RefuseSoftTargets(param);
  DOPPIO_REQUIRE(shape.count() == targets.count(),
                 "it needs one target for each score, but the scores are {} and the targets {}.",
                 shape, targets.shape());
  this->RefuseTargetGradients(g);
  DOPPIO_REQUIRE(param.balance_classes() || !param.has_negative_weight(),
                 "negative_weight needs balance_classes: true.");
  graph::LabelAttributes attributes = LabelAttributesOf(1, param, "loss_param");
  attributes.advice += " A net of the fork HED or RCF needs balance_classes: true there.";
  const graph::Value truth = graph::Reshape(targets, shape);
  const graph::CrossEntropy loss = param.balance_classes()
                                       ? BalancedSigmoidLoss(param, g.bottom(0), truth)
                                       : graph::SigmoidLoss(g.bottom(0), truth, attributes);
  g.set_top(0, loss.sum / LossDivisor(param, LossParameter::BATCH_SIZE, shape[0], shape.count(1),
                                      loss.count));
}

DOPPIO_LAYER(SigmoidCrossEntropyLoss, 0, LayerKind::kLoss);
DOPPIO_READS_BLOCKS(SigmoidCrossEntropyLoss, "loss_param");

}  // namespace caffe
