#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// (N, size..., rest...) -> (N times the count of a block, padded size / block..., rest...).
template <typename Dtype>
class SpaceToBatchNDLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "SpaceToBatchND"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

// (N times the count of a block, size..., rest...) -> (N, cropped size block..., rest...).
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
