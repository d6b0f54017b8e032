#pragma once

#include "layers/operators/vision/windows.hpp"

namespace caffe::operators {

// A convolution's geometry, from its attributes and the shapes of its input and weights.
struct Convolution {
  // Throws if they are inconsistent.
  Convolution(const Node& node, const Shape& x, const Shape& weights);

  // x, with the zeros that the geometry does not add itself.
  Value Padded(Value x) const;

  kernels::ConvolutionGeometry geometry;
  Shape output;
  Shape padded;
  Shape starts;  // Of x in `padded`.
};

// y + bias, which is undefined or has a number for each channel.
Value WithBias(Value y, Value bias);

}  // namespace caffe::operators
