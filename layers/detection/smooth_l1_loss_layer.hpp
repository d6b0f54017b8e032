#pragma once

#include "layers/loss/loss_layer.hpp"

namespace caffe {
inline namespace doppio {

// Fast R-CNN's loss for boxes: with d the difference of the first two bottoms, the sum of
// (sigma d)^2 / 2 where |d| < 1 / sigma^2 and of |d| - 1 / (2 sigma^2) elsewhere, over the batch
// size. A third bottom multiplies d, and a fourth each term of the sum.
template <typename Dtype>
class SmoothL1LossLayer : public LossLayer<Dtype> {
 public:
  using LossLayer<Dtype>::LossLayer;

  const char* type() const override { return "SmoothL1Loss"; }
  int ExactNumBottomBlobs() const override { return -1; }
  int MinBottomBlobs() const override { return 2; }
  int MaxBottomBlobs() const override { return 4; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index < 2; }
  Reads backward_reads() const override { return Reads::kNothing; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;
};

}  // namespace doppio
}  // namespace caffe
