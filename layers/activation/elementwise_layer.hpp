#pragma once

#include "framework/graph_layer.hpp"
#include "kernels/elementwise.hpp"
#include "layers/activation/neuron_layer.hpp"

namespace caffe {
inline namespace doppio {

// Applies function() to each element. A subclass only defines that function.
template <typename Dtype>
class ElementwiseLayer : public GraphLayer<Dtype, NeuronLayer> {
 public:
  using GraphLayer<Dtype, NeuronLayer>::GraphLayer;

  virtual kernels::Elementwise function() const = 0;
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
