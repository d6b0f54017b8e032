#pragma once

#include "framework/graph_layer.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {

// The mean of -ln(the label's probability). For logits, use SoftmaxWithLoss, which is numerically
// more accurate than a Softmax followed by this layer.
template <typename Dtype>
class MultinomialLogisticLossLayer : public GraphLayer<Dtype, LossLayer> {
 public:
  using GraphLayer<Dtype, LossLayer>::GraphLayer;

  const char* type() const override { return "MultinomialLogisticLoss"; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
