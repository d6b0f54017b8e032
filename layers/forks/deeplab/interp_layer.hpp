#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Resizes images bilinearly, as DeepLab and PSPNet do. (N, C, H, W) -> (N, C, H', W').
template <typename Dtype>
class InterpLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Interp"; }
  int MinBottomBlobs() const override { return 1; }
  int MaxBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index == 0; }
  void Lower(Lowering& g) override;

 private:
  const InterpParameter& options() const { return this->layer_param_.interp_param(); }
};

}  // namespace doppio
}  // namespace caffe
