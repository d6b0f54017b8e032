#pragma once

#include "framework/graph_layer.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {

// The cross-entropy of Softmax(scores) and integer labels. `loss_param` can add label smoothing and
// class weights. An optional second top holds the probabilities.
template <typename Dtype>
class SoftmaxWithLossLayer : public GraphLayer<Dtype, LossLayer> {
 public:
  using GraphLayer<Dtype, LossLayer>::GraphLayer;

  const char* type() const override { return "SoftmaxWithLoss"; }
  int ExactNumTopBlobs() const override { return -1; }
  int MinTopBlobs() const override { return 1; }
  int MaxTopBlobs() const override { return 2; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
