#pragma once

#include "framework/graph_layer.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {
inline namespace doppio {

// The loss of connectionist temporal classification, averaged over the batch. Its bottoms are
// scores of (steps, items, classes), before any softmax, and a row of labels for each item, padded
// with blanks or with -1. An item whose labels need more steps than there are has a loss of 0.
template <typename Dtype>
class WarpCTCLossLayer : public GraphLayer<Dtype, LossLayer> {
 public:
  using GraphLayer<Dtype, LossLayer>::GraphLayer;

  const char* type() const override { return "WarpCTCLoss"; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
