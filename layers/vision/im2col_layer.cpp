#include "layers/vision/im2col_layer.hpp"

#include "framework/registry.hpp"
#include "layers/vision/convolution_options.hpp"

namespace caffe {

template <typename Dtype>
void Im2colLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const ConvolutionParameter& param = this->layer_param_.convolution_param();
  const Shape& input = bottom[0]->dims();
  const int axis = input.Axis(param.axis());
  const Shape size = input.Sub(axis + 1);
  geometry_ = GeometryOf(param, size.rank());
  const int64_t taps = Shape{input[axis]}.Append(geometry_.kernel).count();
  images_ = Shape{input.count(0, axis)}.Append(input.Sub(axis));
  columns_ = Shape{images_[0], taps}.Append(CheckedOutputSize(geometry_, size));
  top[0]->Resize(input.Sub(0, axis).Append(columns_.Sub(1)));
}

template <typename Dtype>
void Im2colLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  top[0]->set_data(
      kernels::Unfold(context, geometry_, context.Reshaped(bottom[0]->data_tensor(), images_)));
}

template <typename Dtype>
void Im2colLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                      const Blobs<Dtype>& bottom) {
  if (propagate_down[0]) {
    const Context& context = this->context();
    bottom[0]->set_diff(kernels::Fold(context, geometry_,
                                      context.Reshaped(top[0]->diff_tensor(), columns_), images_));
  }
}

DOPPIO_LAYER(Im2col, 0);

}  // namespace caffe
