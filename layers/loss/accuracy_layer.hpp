#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// The fraction of samples whose label is among the top_k highest scores. An optional second top
// holds the accuracy of each class.
template <typename Dtype>
class AccuracyLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Accuracy"; }
  int ExactNumBottomBlobs() const override { return 2; }
  int MinTopBlobs() const override { return 1; }
  int MaxTopBlobs() const override { return 2; }
  bool AllowForceBackward(int bottom_index) const override { return false; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
