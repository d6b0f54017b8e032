#pragma once

#include "framework/graph_layer.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {
inline namespace doppio {

// One minus the Dice coefficient, averaged over the classes. Takes scores and labels as
// SoftmaxWithLoss does. With p the softmax of the scores, t the one-hot labels, and sums over the
// whole batch, a class's coefficient is (2 sum(p t) + smooth) / (sum(p) + sum(t) + smooth). The
// only option of `loss_param` that it reads is `ignore_label`.
template <typename Dtype>
class DiceLossLayer : public GraphLayer<Dtype, LossLayer> {
 public:
  using GraphLayer<Dtype, LossLayer>::GraphLayer;

  const char* type() const override { return "DiceLoss"; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
