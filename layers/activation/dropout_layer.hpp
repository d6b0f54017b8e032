#pragma once

#include "framework/graph_layer.hpp"
#include "layers/activation/neuron_layer.hpp"

namespace caffe {

// In training, zeroes elements at random and scales up the rest. In testing, changes nothing.
template <typename Dtype>
class DropoutLayer : public GraphLayer<Dtype, NeuronLayer> {
 public:
  using GraphLayer<Dtype, NeuronLayer>::GraphLayer;

  const char* type() const override { return "Dropout"; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
