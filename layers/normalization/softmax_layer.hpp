#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Turns the scores along one axis into probabilities.
template <typename Dtype>
class SoftmaxLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Softmax"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
