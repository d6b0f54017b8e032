#include "layers/vision/base_convolution_layer.hpp"

#include <climits>
#include <utility>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "layers/vision/convolution_options.hpp"

namespace caffe {

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const ConvolutionParameter& param = this->layer_param_.convolution_param();
  DOPPIO_REQUIRE(param.num_output() >= 1 && param.num_output() <= INT_MAX,
                 "num_output is {}, but must be from 1 to {}.", param.num_output(), INT_MAX);
  channel_axis_ = bottom[0]->CanonicalAxisIndex(param.axis());
  num_spatial_axes_ = bottom[0]->num_axes() - channel_axis_ - 1;
  geometry_ = GeometryOf(param, num_spatial_axes_);
  channels_ = bottom[0]->shape(channel_axis_);
  num_output_ = param.num_output();
  DOPPIO_REQUIRE(channels_ % geometry_.groups == 0 && num_output_ % geometry_.groups == 0,
                 "group is {}, but must divide both its {} input channels and num_output, {}.",
                 geometry_.groups, channels_, num_output_);
  group_ = geometry_.groups;
  bias_term_ = param.bias_term();
  transposed_ = reverse_dimensions();
  for (const auto& [blob, sizes] : {std::pair(&kernel_shape_, geometry_.kernel),
                                    {&stride_, geometry_.stride},
                                    {&pad_, geometry_.pad},
                                    {&dilation_, geometry_.dilation}}) {
    blob->Resize({num_spatial_axes_});
    blob->set_data(Tensor::FromVector(blob->dims(), vector<int>(sizes.begin(), sizes.end())));
  }

  Shape shape =
      transposed_ ? Shape{channels_, num_output_ / group_} : Shape{num_output_, channels_ / group_};
  vector<WeightSpec> weights = {{shape.Append(geometry_.kernel), param.weight_filler()}};
  if (bias_term_) {
    weights.push_back({{num_output_}, param.bias_filler()});
  }
  this->DeclareWeights(weights);
  weight_offset_ = weights[0].shape.count() / group_;
  is_1x1_ = geometry_.kernel.count() == 1 &&
            geometry_.stride == Shape::Filled(num_spatial_axes_, 1) &&
            geometry_.pad == Shape::Filled(num_spatial_axes_, 0);
  force_nd_im2col_ = param.force_nd_im2col();
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  bottom_dims_ = bottom[0]->dims();
  bottom_shape_ = &bottom[0]->shape();
  DOPPIO_REQUIRE(bottom_dims_.rank() == channel_axis_ + 1 + num_spatial_axes_ &&
                     bottom_dims_[channel_axis_] == channels_,
                 "its bottom is {}, but its weights are for {} channels and {} spatial axes.",
                 bottom_dims_, channels_, num_spatial_axes_);
  for (const Blob<Dtype>* other : bottom) {
    DOPPIO_REQUIRE(other->dims() == bottom_dims_, "its bottoms must have one shape, not {} and {}.",
                   bottom_dims_, other->dims());
  }
  compute_output_shape();
  top_dims_ = bottom_dims_.Sub(0, channel_axis_).Append(num_output_).Append(Shape(output_shape_));
  for (Blob<Dtype>* blob : top) {
    blob->Resize(top_dims_);
  }
  num_ = bottom_dims_.count(0, channel_axis_);
  bottom_dim_ = bottom_dims_.count(channel_axis_);
  top_dim_ = top_dims_.count(channel_axis_);
  out_spatial_dim_ = top_dims_.count(channel_axis_ + 1);
}

template <typename Dtype>
double BaseConvolutionLayer<Dtype>::Flops(const Blobs<Dtype>& bottom,
                                          const Blobs<Dtype>& top) const {
  const double positions = (transposed_ ? bottom_dims_ : top_dims_).count(channel_axis_ + 1);
  return 2 * positions * num_ * this->blobs_[0]->dims().count() * bottom.size();
}

template <typename Dtype>
Shape BaseConvolutionLayer<Dtype>::Batched(const Shape& dims) const {
  return Shape{dims.count(0, channel_axis_)}.Append(dims.Sub(channel_axis_));
}

template <typename Dtype>
Tensor BaseConvolutionLayer<Dtype>::Batched(const Tensor& tensor) const {
  return this->context().Reshaped(tensor, Batched(tensor.shape()));
}

template <typename Dtype>
kernels::Filters BaseConvolutionLayer<Dtype>::filters() const {
  return {this->weight(0), bias_term_ ? this->weight(1) : Tensor()};
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::AddBiasGradient(const Tensor& top_diff) {
  if (bias_term_ && this->param_propagate_down(1)) {
    this->AddWeightGradient(
        1, kernels::SumTo(this->context(), top_diff, kernels::PerChannel(top_diff.shape())));
  }
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::forward_cpu_gemm(const Dtype* input, const Dtype* weights,
                                                   Dtype* output, bool skip_im2col) {
  Image(output, !transposed_)
      .CopyFrom(kernels::Convolve(this->context(), geometry_, Image(input, transposed_),
                                  {Borrowed(weights), Tensor()}, {}, &image_cache_));
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::forward_cpu_bias(Dtype* output, const Dtype* bias) {
  const Tensor y = Image(output, true);
  const Tensor shift =
      Tensor::Borrow(const_cast<Dtype*>(bias), kernels::PerChannel(y.shape()), y.type());
  y.CopyFrom(kernels::Add(this->context(), y, shift));
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::backward_cpu_gemm(const Dtype* output_diff, const Dtype* weights,
                                                    Dtype* input_diff) {
  const Tensor dx = Image(input_diff, transposed_);
  dx.CopyFrom(kernels::ConvolveInputGradient(this->context(), geometry_,
                                             Image(output_diff, !transposed_), Borrowed(weights),
                                             dx.shape(), &image_cache_));
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::weight_cpu_gemm(const Dtype* input, const Dtype* output_diff,
                                                  Dtype* weights_diff) {
  const Tensor sum = Borrowed(weights_diff);
  const Tensor term =
      kernels::ConvolveWeightGradient(this->context(), geometry_, Image(input, transposed_),
                                      Image(output_diff, !transposed_), &image_cache_);
  sum.CopyFrom(kernels::Add(this->context(), sum, term));
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::backward_cpu_bias(Dtype* bias_diff, const Dtype* top_diff) {
  const Tensor dy = Image(top_diff, true);
  const Tensor sum = Tensor::Borrow(bias_diff, kernels::PerChannel(dy.shape()), dy.type());
  sum.CopyFrom(
      kernels::Add(this->context(), sum, kernels::SumTo(this->context(), dy, sum.shape())));
}

template <typename Dtype>
Tensor BaseConvolutionLayer<Dtype>::Image(const Dtype* memory, bool of_top) const {
  const Shape shape = Batched(of_top ? top_dims_ : bottom_dims_).With(0, 1);
  return Tensor::Borrow(const_cast<Dtype*>(memory), shape, ElementTypeOf<Dtype>());
}

template <typename Dtype>
Tensor BaseConvolutionLayer<Dtype>::Borrowed(const Dtype* weights) const {
  return Tensor::Borrow(const_cast<Dtype*>(weights), this->blobs_[0]->dims(),
                        ElementTypeOf<Dtype>());
}

DOPPIO_INSTANTIATE(BaseConvolutionLayer);

}  // namespace caffe
