// The inner loop of data loading. It runs on the calling thread alone.
#pragma once

#include "base/tensor.hpp"

namespace caffe {

// out = (image - mean) * scale, then flipped left to right if `mirror`. All are (C, H, W). `image`
// has any type and strides. `out` is floating-point, with contiguous rows. `mean` has the type of
// `out`, and each of its rows is contiguous or broadcasts one value.
void Normalize(const Tensor& image, const Tensor& mean, double scale, bool mirror,
               const Tensor& out);

}  // namespace caffe
