#pragma once

#include "framework/graph_layer.hpp"
#include "layers/vision/base_convolution_layer.hpp"

namespace caffe {

// Convolves its bottom with learned filters. Weights: (num_output, C / group, kernel...), then a
// bias.
template <typename Dtype>
class ConvolutionLayer : public GraphLayer<Dtype, BaseConvolutionLayer> {
 public:
  using GraphLayer<Dtype, BaseConvolutionLayer>::GraphLayer;

  const char* type() const override { return "Convolution"; }
  // Also fills the members that subclasses written for Caffe read.
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    BaseConvolutionLayer<Dtype>::Reshape(bottom, top);  // NOLINT(bugprone-parent-virtual-call)
  }
  void Lower(Lowering& g) override;

 protected:
  bool reverse_dimensions() override { return false; }
  void compute_output_shape() override;
};

}  // namespace caffe
