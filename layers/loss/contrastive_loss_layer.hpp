#pragma once

#include "framework/graph_layer.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {

// The loss of Siamese nets. Its bottoms are two batches of features, and for each pair a label: 0
// pushes the two at least `margin` apart, and any other integer pulls them together. A fractional
// label is truncated to an integer.
template <typename Dtype>
class ContrastiveLossLayer : public GraphLayer<Dtype, LossLayer> {
 public:
  using GraphLayer<Dtype, LossLayer>::GraphLayer;

  const char* type() const override { return "ContrastiveLoss"; }
  int ExactNumBottomBlobs() const override { return 3; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index != 2; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
