#include "layers/segmentation/dice_loss_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/sequence/softmax.hpp"
#include "layers/loss/labels.hpp"
#include "layers/loss/soft_targets.hpp"
#include "layers/segmentation/class_areas.hpp"

namespace caffe {

template <typename Dtype>
void DiceLossLayer<Dtype>::Lower(Lowering& g) {
  const LossParameter& param = this->layer_param_.loss_param();
  const double smooth = this->layer_param_.dice_loss_param().smooth();
  DOPPIO_REQUIRE(smooth > 0, "smooth is {}, but must be above 0.", smooth);
  RefuseSoftTargets(param);
  this->RefuseTargetGradients(g);
  const graph::Value scores = g.bottom(0);
  const graph::Value labels = g.bottom(1);
  const int axis =
      MulticlassAxis(scores.shape(), this->layer_param_.softmax_param().axis(), labels.shape());
  const auto [intersection, areas] = ClassAreasOf(graph::Softmax(scores, axis), labels,
                                                  LabelAttributesOf(axis, param, "loss_param"));
  const graph::Value coefficients = (2 * intersection + smooth) / (areas + smooth);
  g.set_top(0, -1.0 / scores.size(axis) * graph::SumTo(coefficients, {}) + 1);
}

DOPPIO_LAYER(DiceLoss, 0, LayerKind::kLoss, LayerKind::kReadsClassLabels);
DOPPIO_READS_BLOCKS(DiceLoss, "loss_param", "softmax_param");

}  // namespace caffe
