#pragma once

#include "framework/graph_layer.hpp"
#include "kernels/lrn.hpp"

namespace caffe {

// Local response normalization: divides each element of (N, C, H, W) by (k + alpha * m) ^ beta,
// where m is the mean square of its neighbors. Those are in the adjacent channels, or in a square
// window of the same channel.
template <typename Dtype>
class LRNLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "LRN"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  bool across_channels() const {
    return this->layer_param_.lrn_param().norm_region() == LRNParameter::ACROSS_CHANNELS;
  }

  kernels::LrnWindow window_ = {};
};

}  // namespace caffe
