#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Repeats its whole bottom `tiles` times along one axis.
template <typename Dtype>
class TileLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Tile"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
