#pragma once

#include "framework/graph_layer.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {

// The one-vs-all hinge loss of an SVM: max(0, 1 - score) for the true class, plus max(0, 1 + score)
// for each other class. The L2 norm squares each term.
template <typename Dtype>
class HingeLossLayer : public GraphLayer<Dtype, LossLayer> {
 public:
  using GraphLayer<Dtype, LossLayer>::GraphLayer;

  const char* type() const override { return "HingeLoss"; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
