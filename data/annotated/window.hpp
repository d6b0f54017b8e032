#pragma once

#include <vector>

#include "io/image.hpp"
#include "kernels/detection/box.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Whole pixels of a picture. It may reach beyond the picture's edges.
struct Window {
  // In fractions of a picture of that size.
  Box Within(int picture_height, int picture_width) const;

  int top;
  int left;
  int height;
  int width;
};

// What lies beyond a picture's edges.
struct Surround {
  ResizeParameter::Pad_mode mode;
  std::vector<float> colour;  // For CONSTANT: a value for each channel, or one for all. Or black.
};

Image Cut(const Image& image, const Window& window, const Surround& surround);

}  // namespace caffe
