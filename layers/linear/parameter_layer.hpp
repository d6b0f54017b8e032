#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Outputs a learned blob, which is initialized to zeros.
template <typename Dtype>
class ParameterLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Parameter"; }
  int ExactNumBottomBlobs() const override { return 0; }
  int ExactNumTopBlobs() const override { return 1; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;
};

}  // namespace caffe
