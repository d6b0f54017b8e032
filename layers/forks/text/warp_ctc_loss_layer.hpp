#pragma once

#include "framework/graph_layer.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {
inline namespace doppio {

// The connectionist temporal classification (CTC) loss, averaged over the batch. Its bottoms are
// logits of (steps, samples, classes), and a row of labels for each sample, padded with blanks or
// with -1. A sample whose labels need more steps than there are has a loss of 0.
template <typename Dtype>
class WarpCTCLossLayer : public GraphLayer<Dtype, LossLayer> {
 public:
  using GraphLayer<Dtype, LossLayer>::GraphLayer;

  const char* type() const override { return "WarpCTCLoss"; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
