// What a `resize_param` does to an image.
#pragma once

#include "base/random.hpp"
#include "io/image.hpp"
#include "kernels/detection/box.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The largest allowed side of a resized image, in pixels.
constexpr int kLongestSide = 1 << 20;

// Throws on options out of range.
void CheckResizing(const ResizeParameter& param);

// The normalised box that an image of this size covers in the result; the rest is padding.
Box ImageArea(const ResizeParameter& param, int height, int width);

// Resizes with an interpolation mode chosen at random from those that `param` lists.
Image Resized(const Image& image, const ResizeParameter& param, Random* random);

}  // namespace caffe
