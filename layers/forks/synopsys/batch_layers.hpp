#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Pads the spatial axes, and moves blocks of them into the batch. With B elements in a block:
// (N, size..., rest...) -> (N * B, padded size / block..., rest...).
template <typename Dtype>
class SpaceToBatchNDLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "SpaceToBatchND"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

// The inverse of SpaceToBatchND, followed by a crop. With B elements in a block:
// (N * B, size..., rest...) -> (N, size * block - crops..., rest...).
template <typename Dtype>
class BatchToSpaceNDLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "BatchToSpaceND"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
