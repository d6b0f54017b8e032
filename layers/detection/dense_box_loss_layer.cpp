#include "layers/detection/dense_box_loss_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/detection/box_losses.hpp"
#include "layers/detection/prior_bottoms.hpp"

namespace caffe {

template <typename Dtype>
void DenseBoxLossLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  LossLayer<Dtype>::LayerSetUp(bottom, top);
  const DenseBoxLossParameter& param = this->layer_param_.dense_box_loss_param();
  DOPPIO_REQUIRE(param.num_classes() > 0, "it needs num_classes.");
  DOPPIO_REQUIRE(param.top_k() > 0, "top_k is 0, but must be at least 1.");
  DOPPIO_REQUIRE(param.focal_gamma() >= 0 && param.box_weight() >= 0,
                 "focal_gamma is {} and box_weight {}, but both must be 0 or more.",
                 param.focal_gamma(), param.box_weight());
  rules_ = {param.top_k(), param.focal_gamma(), param.box_weight()};
  if (this->layer_param_.propagate_down().empty()) {
    for (size_t i = 0; i < bottom.size(); ++i) {
      this->layer_param_.add_propagate_down(AllowForceBackward(i));
    }
  }
}

template <typename Dtype>
void DenseBoxLossLayer<Dtype>::Lower(Lowering& g) {
  const graph::PriorPredictions predictions =
      PriorPredictionsOf(g.bottoms(), this->layer_param_.dense_box_loss_param().num_classes(),
                         /*share_location=*/true, /*needs_variances=*/true);
  RequireObjectRows(g.bottom(3).shape());
  this->RefuseTargetGradients(g);
  g.set_top(0, graph::DenseBoxLoss(predictions, g.bottom(3), rules_));
}

DOPPIO_LAYER(DenseBoxLoss, kOnHost, LayerKind::kLoss);

}  // namespace caffe
