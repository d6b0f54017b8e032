#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Normalizes each channel of each sample, or each whole sample, to mean 0 and variance 1.
// Unless it runs in place, its top has at least four axes: N x C gives N x C x 1 x 1.
template <typename Dtype>
class MVNLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "MVN"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    in_place_ = top[0] == bottom[0];
  }
  void Lower(Lowering& g) override;

 private:
  const MVNParameter& options() const { return this->layer_param_.mvn_param(); }

  bool in_place_ = false;
};

}  // namespace caffe
