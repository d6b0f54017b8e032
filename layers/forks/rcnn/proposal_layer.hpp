#pragma once

#include "kernels/detection/detections.hpp"
#include "layers/detection/forward_only_layer.hpp"

namespace caffe {
inline namespace doppio {

// Faster R-CNN's region proposals. With A anchors in each cell, its bottoms are probabilities
// (N, 2 * A, H, W), with the background channels first; box offsets (N, 4 * A, H, W); and each
// image's height, width and scale. The first top is (R, 5), with rows of image index, xmin, ymin,
// xmax, ymax. An optional second top holds the scores. It replaces the Python layer
// `rpn.proposal_layer`.
template <typename Dtype>
class ProposalLayer : public ForwardOnlyLayer<Dtype> {
 public:
  using ForwardOnlyLayer<Dtype>::ForwardOnlyLayer;

  const char* type() const override { return "Proposal"; }
  int ExactNumBottomBlobs() const override { return 3; }
  int MinTopBlobs() const override { return 1; }
  int MaxTopBlobs() const override { return 2; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  kernels::ProposalRules rules_ = {};
};

}  // namespace doppio
}  // namespace caffe
