#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Passes its bottom unchanged to each of its tops, and sums their gradients.
template <typename Dtype>
class SplitLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Split"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int MinTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
