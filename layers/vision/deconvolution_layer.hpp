#pragma once

#include "framework/graph_layer.hpp"
#include "layers/vision/base_convolution_layer.hpp"

namespace caffe {

// Transposed convolution, which upsamples by its stride.
// Weights: (C, num_output / group, kernel...), then a bias.
template <typename Dtype>
class DeconvolutionLayer : public GraphLayer<Dtype, BaseConvolutionLayer> {
 public:
  using GraphLayer<Dtype, BaseConvolutionLayer>::GraphLayer;

  const char* type() const override { return "Deconvolution"; }
  // Also fills the members that subclasses written for Caffe read.
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    BaseConvolutionLayer<Dtype>::Reshape(bottom, top);  // NOLINT(bugprone-parent-virtual-call)
  }
  void Lower(Lowering& g) override;

 protected:
  bool reverse_dimensions() override { return true; }
  void compute_output_shape() override;
};

}  // namespace caffe
