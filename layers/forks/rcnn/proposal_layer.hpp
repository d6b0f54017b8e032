#pragma once

#include "kernels/detection/detections.hpp"
#include "layers/detection/forward_only_layer.hpp"

namespace caffe {
inline namespace doppio {

// Faster R-CNN's regions. For A anchors in each cell, its bottoms are probabilities (N, 2 A, H, W)
// with the objects' after the background's, offsets (N, 4 A, H, W), and each image's height, width
// and scale. Its tops are (R, 5) rows of image, xmin, ymin, xmax, ymax; and perhaps their scores.
// It stands in for the Python layer `rpn.proposal_layer`.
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
