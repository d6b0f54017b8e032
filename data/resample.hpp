#pragma once

#include "base/tensor.hpp"
#include "io/image.hpp"

namespace caffe {

enum class ResampleFilter { kBilinear, kBicubic };

// `image` is (C, H, W) of bytes, in any layout; channels-last needs no copy.
//
// Resizes with antialiasing, as PIL and torchvision do: when shrinking, each output pixel averages
// all the input pixels that it covers, whereas OpenCV skips some. The result matches theirs to
// within 1, except where the bicubic filter overshoots black or white, which PIL clips between its
// two passes.
Image Resample(const Tensor& tensor, int height, int width,
               ResampleFilter filter = ResampleFilter::kBilinear);

}  // namespace caffe
