#pragma once

#include "framework/graph_layer.hpp"
#include "kernels/detection/dense_boxes.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {
inline namespace doppio {

// The loss of a detector with one prior at each location. Its bottoms are box offsets, class
// logits, priors and a data layer's ground-truth objects. Each object is assigned to the locations
// inside it that predict it best. The scores are trained with a focal loss, and the boxes with a
// generalized IoU loss. There is no background class, so give DetectionOutput the Sigmoid of the
// logits, with `background_label_id: -1` and `code_type: CENTER_SIZE`. An object marked as
// difficult is ignored: it is assigned no locations, and scores for its class inside it are not
// penalized.
template <typename Dtype>
class DenseBoxLossLayer : public GraphLayer<Dtype, LossLayer> {
 public:
  using GraphLayer<Dtype, LossLayer>::GraphLayer;

  const char* type() const override { return "DenseBoxLoss"; }
  int ExactNumBottomBlobs() const override { return 4; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index < 2; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  kernels::DenseBoxRules rules_ = {};
};

}  // namespace doppio
}  // namespace caffe
