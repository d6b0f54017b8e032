#pragma once

#include "framework/graph_layer.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {

// Half the squared distance between its two bottoms, averaged over the batch. Both get a gradient.
template <typename Dtype>
class EuclideanLossLayer : public GraphLayer<Dtype, LossLayer> {
 public:
  using GraphLayer<Dtype, LossLayer>::GraphLayer;

  const char* type() const override { return "EuclideanLoss"; }
  bool AllowForceBackward(int bottom_index) const override { return true; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
