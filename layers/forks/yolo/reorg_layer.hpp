#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// YOLO v2's passthrough layer. With s = `stride`: (N, C, H, W) -> (N, C * s * s, H / s, W / s). As
// in Darknet, it reinterprets a sample as (C / (s * s), H * s, W * s) before it moves each block
// into channels, so the order differs from SpaceToDepth's. With `reverse`, it is DepthToSpace.
template <typename Dtype>
class ReorgLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Reorg"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override { return 0; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
