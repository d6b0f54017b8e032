#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Nearest-neighbor upsampling: (N, C, H, W) -> (N, C, H * stride, W * stride).
template <typename Dtype>
class UpsampleDarknetLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "UpsampleDarknet"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
