#include "layers/vision/base_convolution_layer.hpp"

#include <climits>
#include <utility>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "layers/vision/convolution_options.hpp"

namespace caffe {

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const ConvolutionParameter& param = this->layer_param_.convolution_param();
  DOPPIO_REQUIRE(param.num_output() >= 1 && param.num_output() <= INT_MAX,
                 "num_output is {}, but must be from 1 to {}.", param.num_output(), INT_MAX);
  channel_axis_ = bottom[0]->CanonicalAxisIndex(param.axis());
  num_spatial_axes_ = bottom[0]->num_axes() - channel_axis_ - 1;
  geometry_ = GeometryOver(bottom[0]->dims());
  channels_ = bottom[0]->shape(channel_axis_);
  num_output_ = param.num_output();
  DOPPIO_REQUIRE(channels_ % geometry_.groups == 0 && num_output_ % geometry_.groups == 0,
                 "group is {}, but must divide both its {} input channels and num_output, {}.",
                 geometry_.groups, channels_, num_output_);
  group_ = geometry_.groups;
  bias_term_ = param.bias_term();
  transposed_ = reverse_dimensions();
  DOPPIO_REQUIRE(!transposed_ || param.pad_type() == 0,
                 "a deconvolution takes no pad_type. Use pad_l, pad_r, pad_t and pad_b.");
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
            geometry_.stride == Shape::Filled(num_spatial_axes_, 1) && !geometry_.IsPadded();
  force_nd_im2col_ = param.force_nd_im2col();
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  bottom_dims_ = bottom[0]->dims();
  bottom_shape_ = &bottom[0]->shape();
  for (const Blob<Dtype>* each : bottom) {
    CheckBottom(each->dims(), bottom_dims_);
  }
  geometry_ = GeometryOver(bottom_dims_);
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
  const double positions = (transposed_ ? bottom : top)[0]->dims().With(channel_axis_, 1).count();
  return 2 * positions * this->blobs_[0]->dims().count() * bottom.size();
}

template <typename Dtype>
kernels::ConvolutionGeometry BaseConvolutionLayer<Dtype>::GeometryOver(const Shape& dims) const {
  return GeometryOf(this->layer_param_.convolution_param(), dims.Sub(channel_axis_ + 1));
}

template <typename Dtype>
Shape BaseConvolutionLayer<Dtype>::Batched(const Shape& dims) const {
  return Shape{dims.count(0, channel_axis_)}.Append(dims.Sub(channel_axis_));
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::CheckBottom(const Shape& dims, const Shape& first) const {
  DOPPIO_REQUIRE(dims == first, "its bottoms must have one shape, not {} and {}.", first, dims);
  DOPPIO_REQUIRE(
      dims.rank() == channel_axis_ + 1 + num_spatial_axes_ && dims[channel_axis_] == channels_,
      "its bottom is {}, but its weights are for {} channels and {} spatial axes.", dims, channels_,
      num_spatial_axes_);
}

}  // namespace caffe
