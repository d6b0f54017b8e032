// R-FCN's online hard example mining: two losses that also output the loss of each region, and the
// layer that picks the regions to learn from.
#pragma once

#include "layers/detection/forward_only_layer.hpp"
#include "layers/loss/softmax_loss_layer.hpp"

namespace caffe {
inline namespace doppio {

// SoftmaxWithLoss, with a third top of the labels' shape: the loss of each label, or 0 if it is
// ignored. A gradient flows only from the first top.
template <typename Dtype>
class SoftmaxWithLossOHEMLayer : public SoftmaxWithLossLayer<Dtype> {
 public:
  using SoftmaxWithLossLayer<Dtype>::SoftmaxWithLossLayer;

  const char* type() const override { return "SoftmaxWithLossOHEM"; }
  int MaxTopBlobs() const override { return 3; }
  void Lower(Lowering& g) override;
};

// SmoothL1Loss with a sigma of 1, for bottoms of (N, C, H, W), normalized as `loss_param`
// specifies. An optional third bottom multiplies the difference. An optional second top,
// (N, 1, H, W), holds the loss of each region. A gradient flows only from the first top.
template <typename Dtype>
class SmoothL1LossOHEMLayer : public GraphLayer<Dtype, LossLayer> {
 public:
  using GraphLayer<Dtype, LossLayer>::GraphLayer;

  const char* type() const override { return "SmoothL1LossOHEM"; }
  int ExactNumBottomBlobs() const override { return -1; }
  int MinBottomBlobs() const override { return 2; }
  int MaxBottomBlobs() const override { return 3; }
  int ExactNumTopBlobs() const override { return -1; }
  int MinTopBlobs() const override { return 1; }
  int MaxTopBlobs() const override { return 2; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index < 2; }
  void Lower(Lowering& g) override;
};

// Selects the hardest regions of each image. Its bottoms are regions (N, 5, H, W), their losses and
// their labels (N, 1, H, W), and the loss weights of their box offsets (N, C, H, W). Its tops are
// the labels and the loss weights, which are unchanged for the regions with the highest loss. The
// other regions get `ignore_label` and 0.
template <typename Dtype>
class BoxAnnotatorOHEMLayer : public ForwardOnlyLayer<Dtype> {
 public:
  using ForwardOnlyLayer<Dtype>::ForwardOnlyLayer;

  const char* type() const override { return "BoxAnnotatorOHEM"; }
  int ExactNumBottomBlobs() const override { return 4; }
  int ExactNumTopBlobs() const override { return 2; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
