#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// A fully connected layer: (batch..., inputs...) -> (batch..., num_output).
// Weights: (num_output, inputs), or its transpose; then a bias.
template <typename Dtype>
class InnerProductLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "InnerProduct"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override {
    return 2.0 * bottom[0]->dims().count() * options().num_output();
  }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  const InnerProductParameter& options() const { return this->layer_param_.inner_product_param(); }
};

}  // namespace caffe
