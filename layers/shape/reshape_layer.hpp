#pragma once

#include "layers/shape/view_layer.hpp"

namespace caffe {

// Replaces a range of its bottom's axes with `shape`, where 0 copies the bottom's size and -1 is
// inferred from the others.
template <typename Dtype>
class ReshapeLayer : public ViewLayer<Dtype> {
 public:
  using ViewLayer<Dtype>::ViewLayer;

  const char* type() const override { return "Reshape"; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
