#pragma once

#include "framework/graph_layer.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {

// The loss of one-against-all SVMs: by how much the label's score falls short of 1, and each other
// score lies above -1. The L2 norm squares these violations.
template <typename Dtype>
class HingeLossLayer : public GraphLayer<Dtype, LossLayer> {
 public:
  using GraphLayer<Dtype, LossLayer>::GraphLayer;

  const char* type() const override { return "HingeLoss"; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
