#pragma once

#include "layers/vision/convolution_layer.hpp"
#include "layers/vision/deconvolution_layer.hpp"
#include "layers/vision/pooling_layer.hpp"

namespace caffe {
inline namespace doppio {

// C3D's Convolution over clips: (N, C, frames, H, W) -> (N, num_output, frames', H', W').
// Weights: (num_output, C, kernel_depth, kernel_size, kernel_size), then a bias.
template <typename Dtype>
class Convolution3DLayer : public ConvolutionLayer<Dtype> {
 public:
  using ConvolutionLayer<Dtype>::ConvolutionLayer;

  const char* type() const override { return "Convolution3D"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

// The transpose of Convolution3D.
// Weights: (C, num_output, kernel_depth, kernel_size, kernel_size), then a bias.
template <typename Dtype>
class Deconvolution3DLayer : public DeconvolutionLayer<Dtype> {
 public:
  using DeconvolutionLayer<Dtype>::DeconvolutionLayer;

  const char* type() const override { return "Deconvolution3D"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

// C3D's Pooling over clips: (N, C, frames, H, W) -> (N, C, frames', H', W').
template <typename Dtype>
class Pooling3DLayer : public PoolingLayer<Dtype> {
 public:
  using PoolingLayer<Dtype>::PoolingLayer;

  const char* type() const override { return "Pooling3D"; }
  int ExactNumTopBlobs() const override { return 1; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  bool keeps_window_in_padding() const override { return true; }
};

}  // namespace doppio
}  // namespace caffe
