#include "layers/loss/multinomial_logistic_loss_layer.hpp"

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/losses/cross_entropy.hpp"
#include "graph/ops/shape.hpp"
#include "layers/loss/labels.hpp"
#include "layers/loss/normalization.hpp"

namespace caffe {

template <typename Dtype>
void MultinomialLogisticLossLayer<Dtype>::Lower(Lowering& g) {
  const Shape matrix = ScoreMatrixShape(g.bottom(0).shape(), g.bottom(1).shape());
  this->RefuseTargetGradients(g);
  const graph::Value sum =
      graph::LabelLogLoss(graph::Reshape(g.bottom(0), matrix), g.bottom(1), kLOG_THRESHOLD, {});
  g.set_top(0, BatchMean(sum, matrix[0]));
}

DOPPIO_LAYER(MultinomialLogisticLoss, 0, LayerKind::kLoss, LayerKind::kReadsClassLabels);

}  // namespace caffe
