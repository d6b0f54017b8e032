#pragma once

#include "framework/graph_layer.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {

// The cross-entropy of Sigmoid(scores) and a target probability for each score. A target outside
// 0 to 1 is an error, unless it is the ignored label, or `loss_param` has `balance_classes`.
template <typename Dtype>
class SigmoidCrossEntropyLossLayer : public GraphLayer<Dtype, LossLayer> {
 public:
  using GraphLayer<Dtype, LossLayer>::GraphLayer;

  const char* type() const override { return "SigmoidCrossEntropyLoss"; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
