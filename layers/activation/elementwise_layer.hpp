#pragma once

#include "framework/fusion.hpp"
#include "layers/activation/neuron_layer.hpp"

namespace caffe {
inline namespace doppio {

// Applies function() to each element. A subclass has only to say which function.
template <typename Dtype>
class ElementwiseLayer : public NeuronLayer<Dtype>, public ActsElementwise {
 public:
  using NeuronLayer<Dtype>::NeuronLayer;

  // Asks for the function once, so that wrong options are found before any pass.
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override { function(); }
  Reads backward_reads() const override {
    return function().DerivesFromOutput() ? Reads::kOutputs : Reads::kInputs;
  }

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;
};

}  // namespace doppio
}  // namespace caffe
