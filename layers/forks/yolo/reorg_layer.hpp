#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// YOLO v2's pass-through: (N, C, H, W) -> (N, C s s, H / s, W / s), for the stride s. As in
// Darknet, it reads an item as (C / (s s), H s, W s) before it moves each block into channels, so
// the order is not that of SpaceToDepth. With `reverse`, it is DepthToSpace.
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
