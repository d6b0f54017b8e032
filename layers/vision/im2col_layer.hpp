#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Extracts the patches that a convolution with its convolution_param would read: (batch..., C,
// size...) -> (batch..., C * kernel count, output size...).
template <typename Dtype>
class Im2colLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Im2col"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
