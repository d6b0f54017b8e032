#pragma once

#include "layers/activation/elementwise_layer.hpp"

namespace caffe {
inline namespace doppio {

// x tanh(ln(1 + exp(x))), the activation of YOLO v4.
template <typename Dtype>
class MishLayer : public ElementwiseLayer<Dtype> {
 public:
  using ElementwiseLayer<Dtype>::ElementwiseLayer;

  const char* type() const override { return "Mish"; }
  kernels::Elementwise function() const override;
};

}  // namespace doppio
}  // namespace caffe
