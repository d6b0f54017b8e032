#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Reads its bottoms and gives nothing, which keeps them out of a net's outputs and its log.
template <typename Dtype>
class SilenceLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Silence"; }
  int MinBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 0; }
  void Lower(Lowering& g) override {}
};

}  // namespace caffe
