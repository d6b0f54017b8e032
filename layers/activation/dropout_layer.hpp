#pragma once

#include "layers/activation/neuron_layer.hpp"

namespace caffe {

// In training, zeroes elements at random and scales up the rest. In testing, changes nothing.
template <typename Dtype>
class DropoutLayer : public NeuronLayer<Dtype> {
 public:
  using NeuronLayer<Dtype>::NeuronLayer;

  const char* type() const override { return "Dropout"; }
  Reads backward_reads() const override { return Reads::kNothing; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  Tensor Dropped(const Tensor& x) const;

  Random mask_{0};  // Stands for the last forward pass's mask.
};

}  // namespace caffe
