#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Consumes its bottoms and has no tops, so that they are not net outputs and are not logged.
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
