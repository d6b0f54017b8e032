#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Moves channels into blocks of pixels. With b = `block_size`:
// (N, C * b * b, H, W) -> (N, C, H * b, W * b), or the same with channels last.
template <typename Dtype>
class DepthToSpaceLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "DepthToSpace"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

// Moves blocks of pixels into channels. With b = `block_size`:
// (N, C, H * b, W * b) -> (N, C * b * b, H, W), or the same with channels last.
template <typename Dtype>
class SpaceToDepthLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "SpaceToDepth"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
