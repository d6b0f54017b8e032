#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Joins its bottoms along one axis. If their element types differ, the top has the net's
// floating-point type.
template <typename Dtype>
class ConcatLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Concat"; }
  int MinBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
