#include "kernels/convolution.hpp"

namespace caffe::kernels {

Shape ConvolutionGeometry::OutputSize(const Shape& input) const {
  Shape output;
  for (int axis = 0; axis < input.rank(); ++axis) {
    output.Append((input[axis] + 2 * pad[axis] - Span(axis)) / stride[axis] + 1);
  }
  return output;
}

}  // namespace caffe::kernels
