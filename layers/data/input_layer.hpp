#pragma once

#include "layers/data/source_layer.hpp"

namespace caffe {

// Creates blobs that the caller fills and may reshape. With a `dtype` they can hold integers or
// half-precision numbers. Layers that only move elements keep that type, and all other layers
// convert it to the net's.
template <typename Dtype>
class InputLayer : public SourceLayer<Dtype> {
 public:
  using SourceLayer<Dtype>::SourceLayer;

  const char* type() const override { return "Input"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {}
};

}  // namespace caffe
