// A convolution's kernel size, stride, padding and dilation. Caffe's headers include this one, so
// it must compile as C++11.
#pragma once

#include <cstdint>

#include "base/shape.hpp"

namespace caffe {
namespace kernels {

// Each shape has one entry for each spatial axis.
struct ConvolutionGeometry {
  Shape kernel;
  Shape stride;
  Shape pad;
  Shape dilation;
  int64_t groups = 1;
  Shape end_pad = {};  // The padding after each axis, or empty if that is `pad` too.

  const Shape& PadAfter() const { return end_pad.rank() == 0 ? pad : end_pad; }
  bool IsPadded() const;
  // How many input positions the dilated kernel spans.
  int64_t Span(int axis) const { return dilation[axis] * (kernel[axis] - 1) + 1; }
  // The output's spatial sizes, which may be below 1. The division rounds towards zero, as
  // Caffe's does: a kernel that overhangs by less than a stride still gives one output.
  Shape OutputSize(const Shape& input) const;
};

}  // namespace kernels
}  // namespace caffe
