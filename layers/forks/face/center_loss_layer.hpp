#pragma once

#include "framework/graph_layer.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {
inline namespace doppio {

// Half the squared distance of each item from the centre of its class, averaged over the batch.
// Weights: the centres, (num_output, inputs). In place of a gradient, a centre gets the sum of its
// differences from its items, over 1 + their number. The loss weight does not scale that.
template <typename Dtype>
class CenterLossLayer : public GraphLayer<Dtype, LossLayer> {
 public:
  using GraphLayer<Dtype, LossLayer>::GraphLayer;

  const char* type() const override { return "CenterLoss"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  const CenterLossParameter& options() const { return this->layer_param_.center_loss_param(); }
};

}  // namespace doppio
}  // namespace caffe
