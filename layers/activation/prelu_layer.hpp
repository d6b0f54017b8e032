#pragma once

#include "layers/activation/neuron_layer.hpp"

namespace caffe {

// ReLU with a learned slope below zero. Weights: one slope for each channel, or a scalar for all.
template <typename Dtype>
class PReLULayer : public NeuronLayer<Dtype> {
 public:
  using NeuronLayer<Dtype>::NeuronLayer;

  const char* type() const override { return "PReLU"; }
  Reads backward_reads() const override { return Reads::kInputs; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  const PReLUParameter& options() const { return this->layer_param_.prelu_param(); }
};

}  // namespace caffe
