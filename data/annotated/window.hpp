#pragma once

#include <vector>

#include "io/image.hpp"
#include "kernels/detection/box.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Whole pixels of an image. It may reach beyond the image's edges.
struct Window {
  // In fractions of an image of that size.
  Box Within(int image_height, int image_width) const;

  int top;
  int left;
  int height;
  int width;
};

// What lies beyond an image's edges.
struct Surround {
  ResizeParameter::Pad_mode mode;
  std::vector<float> colour;  // For CONSTANT: a value for each channel, or one for all. Or black.
};

Image Cut(const Image& image, const Window& window, const Surround& surround);

}  // namespace caffe
