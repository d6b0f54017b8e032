#pragma once

#include "framework/layer.hpp"

namespace caffe {

// A layer with one bottom, and one top of the same shape.
template <typename Dtype>
class NeuronLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    top[0]->ReshapeLike(*bottom[0]);
  }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
};

}  // namespace caffe
