#include "kernels/convolution.hpp"

namespace caffe::kernels {

bool ConvolutionGeometry::IsPadded() const {
  const Shape none = Shape::Filled(pad.rank(), 0);
  return pad != none || PadAfter() != none;
}

Shape ConvolutionGeometry::OutputSize(const Shape& input) const {
  Shape output;
  for (int axis = 0; axis < input.rank(); ++axis) {
    output.Append((input[axis] + pad[axis] + PadAfter()[axis] - Span(axis)) / stride[axis] + 1);
  }
  return output;
}

Tensor GroupOf(const Tensor& tensor, int axis, int64_t group, int64_t groups) {
  const int64_t count = tensor.size(axis) / groups;
  return groups == 1 ? tensor : tensor.Slice(axis, group * count, count);
}

}  // namespace caffe::kernels
