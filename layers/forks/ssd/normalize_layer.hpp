#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// SSD's L2 normalization: divides each pixel, or each item, by its length, then multiplies by a
// learned factor. Weights: one factor, or one for each channel.
template <typename Dtype>
class NormalizeLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Normalize"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  const NormalizeParameter& options() const { return this->layer_param_.norm_param(); }
};

}  // namespace doppio
}  // namespace caffe
