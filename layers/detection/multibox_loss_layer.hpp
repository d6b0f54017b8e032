#pragma once

#include "kernels/detection/matching.hpp"
#include "layers/detection/prior_bottoms.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {
inline namespace doppio {

// SSD's loss, from offsets, scores, priors and AnnotatedData's objects. It matches priors to
// objects, mines the hardest of the rest, and adds the losses of their offsets and their scores.
// By default it divides by the number of matches.
template <typename Dtype>
class MultiBoxLossLayer : public LossLayer<Dtype> {
 public:
  using LossLayer<Dtype>::LossLayer;

  const char* type() const override { return "MultiBoxLoss"; }
  int ExactNumBottomBlobs() const override { return 4; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index < 2; }
  Reads backward_reads() const override { return Reads::kNothing; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  kernels::TargetRules rules_ = {};
  PriorShapes shapes_;
};

}  // namespace doppio
}  // namespace caffe
