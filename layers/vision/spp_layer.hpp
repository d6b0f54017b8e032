#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Spatial pyramid pooling: pools images of any size over grids of 1 x 1, 2 x 2, 4 x 4... bins, and
// concatenates the results: (N, C, H, W) -> (N, C * bins), or (N, C, 1, 1) with one level.
template <typename Dtype>
class SPPLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "SPP"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
