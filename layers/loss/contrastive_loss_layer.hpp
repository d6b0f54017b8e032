#pragma once

#include "layers/loss/loss_layer.hpp"

namespace caffe {

// The loss of Siamese nets. Its bottoms are two batches of features, and for each pair a label:
// 0 pushes the two a margin apart, and any other integer draws them together. A fraction counts as
// its whole part.
template <typename Dtype>
class ContrastiveLossLayer : public LossLayer<Dtype> {
 public:
  using LossLayer<Dtype>::LossLayer;

  const char* type() const override { return "ContrastiveLoss"; }
  int ExactNumBottomBlobs() const override { return 3; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index != 2; }
  Reads backward_reads() const override { return Reads::kNothing; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;
};

}  // namespace caffe
