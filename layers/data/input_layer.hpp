#pragma once

#include "layers/data/source_layer.hpp"

namespace caffe {

// Makes blobs for the caller to fill, and to reshape. With a `dtype` they hold integers or
// halves, which layers that only move elements pass on unchanged, and all others convert.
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
