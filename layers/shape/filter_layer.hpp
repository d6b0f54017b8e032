#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Keeps those samples of each bottom whose entry in the last bottom, the selector, is not 0. Until
// the selector has a value, the tops are shaped for the whole batch.
template <typename Dtype>
class FilterLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Filter"; }
  int MinBottomBlobs() const override { return 2; }
  int MinTopBlobs() const override { return 1; }
  bool AllowForceBackward(int bottom_index) const override {
    return bottom_index != selector_index_;
  }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  int selector_index_ = -1;
  bool reshaped_before_ = false;
};

}  // namespace caffe
