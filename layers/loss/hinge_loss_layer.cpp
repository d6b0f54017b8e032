#include "layers/loss/hinge_loss_layer.hpp"

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/losses/classification.hpp"
#include "graph/ops/losses/margins.hpp"
#include "graph/ops/shape.hpp"
#include "layers/loss/labels.hpp"
#include "layers/loss/normalization.hpp"

namespace caffe {

template <typename Dtype>
void HingeLossLayer<Dtype>::Lower(Lowering& g) {
  const Shape matrix = ScoreMatrixShape(g.bottom(0).shape(), g.bottom(1).shape());
  this->RefuseTargetGradients(g);
  const graph::Value scores = graph::Reshape(g.bottom(0), matrix);
  const graph::Value signs = -2 * graph::OneHot(g.bottom(1), matrix, {}) + 1;
  const graph::Value violations = graph::PositivePart(signs * scores + 1);
  const bool squared = this->layer_param_.hinge_loss_param().norm() == HingeLossParameter::L2;
  g.set_top(0, BatchMean(squared ? graph::Pow(violations, 2) : violations, matrix[0]));
}

DOPPIO_LAYER(HingeLoss, 0, LayerKind::kLoss, LayerKind::kReadsClassLabels);

}  // namespace caffe
