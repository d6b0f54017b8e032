#pragma once

#include "layers/vision/convolution_layer.hpp"

namespace caffe {
inline namespace doppio {

// A Convolution whose `group` and `num_output` default to the number of input channels. The
// MobileNet forks added it for speed; in Doppio, Convolution is just as fast.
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
