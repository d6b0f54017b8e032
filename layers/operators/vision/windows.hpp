// The attributes that place the windows of convolutions and poolings.
#pragma once

#include <string>

#include "kernels/convolution.hpp"
#include "kernels/spatial/windows.hpp"
#include "layers/operators/node.hpp"

namespace caffe::operators {

using kernels::Window;
using kernels::Windows;

// The spatial sizes of `shape`, which is (N, C, size...). Throws if there are none, or one is too
// large.
Shape SpatialSize(const Shape& shape);

std::string AutoPadOf(const Node& node);
// The attribute kernel_shape, for operators with no weights to infer it from.
Shape PoolingKernel(const Node& node, int axes);

// With the node's strides, dilations and pads as they are given, and no output size yet.
Windows GivenWindows(const Node& node, const Shape& input, const Shape& kernel);
// The same, with the pads and the output size that auto_pad and ceil_mode lead to.
Windows WindowsOf(const Node& node, const Shape& input, const Shape& kernel);

// The result has `pad_before` on both sides.
kernels::ConvolutionGeometry GeometryOf(const Windows& windows, int64_t groups);

// If ConvolutionGeometry cannot express the windows' asymmetric padding, moves the extra padding of
// one side from the windows into their input. Returns the offset of the original input along each
// axis of the padded one.
Shape MakePaddingSymmetric(Windows* windows);

}  // namespace caffe::operators
