#pragma once

#include "layers/vision/convolution_layer.hpp"

namespace caffe {
inline namespace doppio {

// A Convolution whose `group` and `num_output`, if unset, are its bottom's channels. Forks for
// MobileNet have it for speed, which Convolution has here too.
template <typename Dtype>
class ConvolutionDepthwiseLayer : public ConvolutionLayer<Dtype> {
 public:
  using ConvolutionLayer<Dtype>::ConvolutionLayer;

  const char* type() const override { return "ConvolutionDepthwise"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

// Another fork's name for ConvolutionDepthwise.
template <typename Dtype>
class DepthwiseConvolutionLayer : public ConvolutionDepthwiseLayer<Dtype> {
 public:
  using ConvolutionDepthwiseLayer<Dtype>::ConvolutionDepthwiseLayer;

  const char* type() const override { return "DepthwiseConvolution"; }
};

}  // namespace doppio
}  // namespace caffe
