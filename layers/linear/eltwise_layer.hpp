#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// The element-wise product, weighted sum or maximum of two or more bottoms. An axis of size 1 is
// broadcast to match the others. With `broadcast`, the bottoms may also differ in their number of
// axes, as in NumPy.
template <typename Dtype>
class EltwiseLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Eltwise"; }
  int MinBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
