#pragma once

#include "framework/graph_layer.hpp"
#include "kernels/detection/dense_boxes.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {
inline namespace doppio {

// The loss of a detector with one prior at each place, from offsets, logits, priors and a data
// layer's objects. Each object is learnt by the places inside it that predict it best: their
// scores by a focal loss, and their boxes by the generalised IoU. There is no background class, so
// DetectionOutput reads the logits' Sigmoid, with `background_label_id: -1` and
// `code_type: CENTER_SIZE`. A difficult object is neither learnt nor held against a score.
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
