#pragma once

#include "framework/graph_layer.hpp"
#include "layers/activation/neuron_layer.hpp"

namespace caffe {

// ReLU with a learned slope below zero. Weights: one slope for each channel, or a scalar for all.
template <typename Dtype>
class PReLULayer : public GraphLayer<Dtype, NeuronLayer> {
 public:
  using GraphLayer<Dtype, NeuronLayer>::GraphLayer;

  const char* type() const override { return "PReLU"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  const PReLUParameter& options() const { return this->layer_param_.prelu_param(); }
};

}  // namespace caffe
