#pragma once

#include "framework/layer.hpp"
#include "kernels/convolution_geometry.hpp"

namespace caffe {

// The options, weights and shapes of a convolution, or of its transpose.
// Each bottom: (batch..., C, size...) -> its top: (batch..., num_output, size'...).
template <typename Dtype>
class BaseConvolutionLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  int MinBottomBlobs() const override { return 1; }
  int MinTopBlobs() const override { return 1; }
  bool EqualNumBottomTopBlobs() const override { return true; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override;
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  // True for a deconvolution, whose top is the convolution's input.
  virtual bool reverse_dimensions() = 0;
  // Sets output_shape_ to the top's spatial sizes.
  virtual void compute_output_shape() = 0;

  // For a bottom of `dims`, on which the padding may depend.
  kernels::ConvolutionGeometry GeometryOver(const Shape& dims) const;
  // The geometry and the spatial size for the current bottom.
  const kernels::ConvolutionGeometry& geometry() const { return geometry_; }
  Shape spatial_size() const { return bottom_dims_.Sub(channel_axis_ + 1); }
  // With the batch axes merged into one: (N, C, size...).
  Shape Batched(const Shape& dims) const;
  // Throws unless a bottom of `dims` fits the weights, and matches the `first` bottom.
  void CheckBottom(const Shape& dims, const Shape& first) const;

  // For subclasses written for Caffe: one image at a time, on row-major memory. "Input" and
  // "output" are the convolution's. The diffs of the bias and the weights are accumulated.
  void forward_cpu_gemm(const Dtype* input, const Dtype* weights, Dtype* output,
                        bool skip_im2col = false);
  void forward_cpu_bias(Dtype* output, const Dtype* bias);
  void backward_cpu_gemm(const Dtype* output_diff, const Dtype* weights, Dtype* input_diff);
  void weight_cpu_gemm(const Dtype* input, const Dtype* output_diff, Dtype* weights_diff);
  void backward_cpu_bias(Dtype* bias_diff, const Dtype* top_diff);
  // The same on a GPU, in a layer that runs there.
  void forward_gpu_gemm(const Dtype* input, const Dtype* weights, Dtype* output,
                        bool skip_im2col = false);
  void forward_gpu_bias(Dtype* output, const Dtype* bias);
  void backward_gpu_gemm(const Dtype* output_diff, const Dtype* weights, Dtype* input_diff);
  void weight_gpu_gemm(const Dtype* input, const Dtype* output_diff, Dtype* weights_diff);
  void backward_gpu_bias(Dtype* bias_diff, const Dtype* top_diff);
  int input_shape(int axis) { return (*bottom_shape_)[channel_axis_ + axis]; }

  Blob<int> kernel_shape_;
  Blob<int> stride_;
  Blob<int> pad_;
  Blob<int> dilation_;
  const vector<int>* bottom_shape_ = nullptr;
  vector<int> output_shape_;
  int channel_axis_ = 0;
  int num_spatial_axes_ = 0;
  int channels_ = 0;
  int num_output_ = 0;
  int group_ = 0;
  int64_t weight_offset_ = 0;  // The weights of one group.
  bool bias_term_ = false;
  bool is_1x1_ = false;  // With stride 1 and no padding.
  bool force_nd_im2col_ = false;
  int64_t num_ = 0;
  int64_t bottom_dim_ = 0;
  int64_t top_dim_ = 0;
  int64_t out_spatial_dim_ = 0;

 private:
  // Implements the ten *_gemm and *_bias methods above: see base_convolution_on_pointers.cpp.
  class RawPointerMethods;

  kernels::ConvolutionGeometry geometry_;
  Shape bottom_dims_;
  Shape top_dims_;
  bool transposed_ = false;
};

}  // namespace caffe
