// The inner loop of data loading. It runs on the calling thread alone.
#pragma once

#include "base/tensor.hpp"

namespace caffe {

// out = (image - mean) * scale, then flipped left to right if `mirror`. All are (C, H, W).
// `image` has any type and strides. `out` is real, and its rows have no gaps. `mean` has the type
// of `out`, and its rows have no gaps or repeat one value.
void Normalize(const Tensor& image, const Tensor& mean, double scale, bool mirror,
               const Tensor& out);

}  // namespace caffe
