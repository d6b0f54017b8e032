#pragma once

#include "framework/graph_layer.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {
inline namespace doppio {

// Half the squared distance of each sample from the center of its class, averaged over the batch.
// Weights: the centers, (num_output, inputs). The centers do not get the true gradient. Each gets
// the sum of (center - sample) over the n samples of its class, divided by n + 1. The loss weight
// does not scale this.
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
