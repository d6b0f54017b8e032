#pragma once

#include "base/tensor.hpp"
#include "io/image.hpp"

namespace caffe {

enum class ResampleFilter { kBilinear, kBicubic };

// `image` is (C, H, W) of bytes, in any layout; channels-last needs no copy.
//
// As PIL and so torchvision do it: when it shrinks, each pixel is a mean over all that it covers,
// where OpenCV's would skip some. The result is theirs to within 1, except where the bicubic filter
// overshoots black or white, which PIL clips between its two passes.
Image Resample(const Tensor& tensor, int height, int width,
               ResampleFilter filter = ResampleFilter::kBilinear);

}  // namespace caffe
