#pragma once

#include "layers/shape/view_layer.hpp"

namespace caffe {

// Merges the axes from `axis` to `end_axis` into one.
template <typename Dtype>
class FlattenLayer : public ViewLayer<Dtype> {
 public:
  using ViewLayer<Dtype>::ViewLayer;

  const char* type() const override { return "Flatten"; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
