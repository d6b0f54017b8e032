#pragma once

#include "framework/graph_layer.hpp"
#include "kernels/detection/matching.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {
inline namespace doppio {

// SSD's loss. Its bottoms are box offsets, class scores, priors and AnnotatedData's ground-truth
// objects. It matches priors to objects, mines hard negatives among the unmatched priors, and adds
// the localization loss to the classification loss. By default it divides by the number of matches.
template <typename Dtype>
class MultiBoxLossLayer : public GraphLayer<Dtype, LossLayer> {
 public:
  using GraphLayer<Dtype, LossLayer>::GraphLayer;

  const char* type() const override { return "MultiBoxLoss"; }
  int ExactNumBottomBlobs() const override { return 4; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index < 2; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  kernels::TargetRules rules_ = {};
};

}  // namespace doppio
}  // namespace caffe
