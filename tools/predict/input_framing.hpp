// Which part of an image a net sees, and at what size.
#pragma once

#include <optional>

#include "io/image.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

struct FrameSize {
  int height;
  int width;
};

// An image of size `original` is resized to `resized`, then centre-cropped or padded to `input`.
struct Framing {
  FrameSize original;
  FrameSize resized;
  FrameSize input;

  int top() const { return (resized.height - input.height) / 2; }
  int left() const { return (resized.width - input.width) / 2; }
  // From the input's pixels to the original's.
  double OriginalX(double x) const { return (x + left()) * original.width / resized.width; }
  double OriginalY(double y) const { return (y + top()) * original.height / resized.height; }
};

// Resizes and crops images as a Preprocessing says.
class Framer {
 public:
  // `declared` is the input's size, or zeros if it has none.
  Framer(const Preprocessing& preprocessing, FrameSize declared);

  Image Apply(Image image, Framing* framing) const;
  // Whether every image comes out at one size.
  bool fixes_size() const;

 private:
  // The steps, in order. A step whose size is zero is skipped.
  FrameSize stretch_;
  FrameSize cover_;  // Resizes, keeping the aspect ratio, to the smallest size that covers this.
  std::optional<ResizeParameter> fit_;
  FrameSize crop_;

  bool antialias_stretch_;
  bool antialias_cover_;
  bool bicubic_;
};

}  // namespace caffe
