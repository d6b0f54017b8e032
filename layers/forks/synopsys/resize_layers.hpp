#pragma once

#include <vector>

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Changes the height and the width of images, reading between their pixels linearly.
template <typename Dtype>
class ResizeBilinearLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "ResizeBilinear"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

// Changes the height and the width of images, taking one pixel for each.
template <typename Dtype>
class ResizeNearestNeighborLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "ResizeNearestNeighbor"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

// The position among `inputs` that each of `outputs` takes. It is worked out in float, as in
// TensorFlow, which decides ties.
std::vector<int64_t> NearestNeighbors(const ResizeNearestNeighborParameter& param, int64_t inputs,
                                      int64_t outputs);

}  // namespace doppio
}  // namespace caffe
