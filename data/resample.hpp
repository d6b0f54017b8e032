#pragma once

#include "base/tensor.hpp"
#include "io/image.hpp"

namespace caffe {

// `picture` is (C, H, W) of bytes, in any layout; channels-last needs no copy.
//
// Bilinear, as PIL and so torchvision do it, to within 1: when it shrinks, each pixel is a mean
// over all that it covers, where OpenCV's would skip some.
Image Resample(const Tensor& picture, int height, int width);

}  // namespace caffe
