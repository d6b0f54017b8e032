#pragma once

#include "kernels/convolution.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The kernel, stride, padding, dilation and groups that `param` gives for that spatial size.
// Throws on options that are missing, given twice or 0.
kernels::ConvolutionGeometry GeometryOf(const ConvolutionParameter& param, const Shape& size);

// The spatial sizes of a convolution's output. Throws if one is below 1.
Shape CheckedOutputSize(const kernels::ConvolutionGeometry& geometry, const Shape& input);

}  // namespace caffe
