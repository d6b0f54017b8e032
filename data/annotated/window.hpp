#pragma once

#include <vector>

#include "io/image.hpp"
#include "kernels/detection/box.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// A rectangle in whole pixels. It may extend beyond the image's edges.
struct Window {
  // The rectangle, normalised to an image of that size.
  Box Within(int image_height, int image_width) const;

  int top;
  int left;
  int height;
  int width;
};

// How to pad beyond an image's edges.
struct Surround {
  ResizeParameter::Pad_mode mode;
  // For CONSTANT: one value per channel, or one for all. Black if empty.
  std::vector<float> colour;
};

Image Cut(const Image& image, const Window& window, const Surround& surround);

}  // namespace caffe
