#pragma once

#include <vector>

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Resizes images with bilinear interpolation.
template <typename Dtype>
class ResizeBilinearLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "ResizeBilinear"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

// Resizes images with nearest-neighbor interpolation.
template <typename Dtype>
class ResizeNearestNeighborLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "ResizeNearestNeighbor"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

// For each of the `outputs` positions, the index of its nearest input position. It is computed in
// float, as in TensorFlow, because the rounding error decides ties.
std::vector<int64_t> NearestNeighbors(const ResizeNearestNeighborParameter& param, int64_t inputs,
                                      int64_t outputs);

}  // namespace doppio
}  // namespace caffe
