#pragma once

#include "layers/shape/view_layer.hpp"

namespace caffe {

// Replaces a span of its bottom's axes by `shape`, where 0 copies a size and -1 takes what is left.
template <typename Dtype>
class ReshapeLayer : public ViewLayer<Dtype> {
 public:
  using ViewLayer<Dtype>::ViewLayer;

  const char* type() const override { return "Reshape"; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
