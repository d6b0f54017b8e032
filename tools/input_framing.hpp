// Which part of a picture a net sees, and at what size, as --resize and --crop say.
#pragma once

#include "io/image.hpp"

namespace caffe {

struct PictureSize {
  int height;
  int width;
};

// A picture of the size `original` is resized to `resized`, whose middle is cut out as `input`.
struct Framing {
  PictureSize original;
  PictureSize resized;
  PictureSize input;

  int top() const { return (resized.height - input.height) / 2; }
  int left() const { return (resized.width - input.width) / 2; }
  // From the input's pixels to the original's.
  double OriginalX(double x) const { return (x + left()) * original.width / resized.width; }
  double OriginalY(double y) const { return (y + top()) * original.height / resized.height; }
};

// For a net that declares inputs of the size `declared`.
Framing FramingOf(const Image& picture, PictureSize declared);

Image Framed(const Image& picture, const Framing& framing);

// Whether pictures of different sizes make inputs of different sizes.
bool InputSizeVaries();

}  // namespace caffe
