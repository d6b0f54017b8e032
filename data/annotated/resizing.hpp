// What a `resize_param` does to an image.
#pragma once

#include "base/random.hpp"
#include "io/image.hpp"
#include "kernels/detection/box.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// In pixels, of any image that is asked for.
constexpr int kLongestSide = 1 << 20;

// Throws on options out of range.
void CheckResizing(const ResizeParameter& param);

// The fractions of the result that an image of this size covers: all of it, but for padding.
Box ImageArea(const ResizeParameter& param, int height, int width);

// By one of the ways to interpolate that `param` lists.
Image Resized(const Image& image, const ResizeParameter& param, Random* random);

}  // namespace caffe
