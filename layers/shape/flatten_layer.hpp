#pragma once

#include "layers/shape/view_layer.hpp"

namespace caffe {

// Merges the axes from `axis` to `end_axis` into one.
template <typename Dtype>
class FlattenLayer : public ViewLayer<Dtype> {
 public:
  using ViewLayer<Dtype>::ViewLayer;

  const char* type() const override { return "Flatten"; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

}  // namespace caffe
