#pragma once

#include <vector>

#include "base/shape.hpp"
#include "io/image.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Converts a data layer's output in the TEST phase back into images.
class InputViewer {
 public:
  // Whether items of this shape are images: (C, H, W), with one channel or three.
  static bool CanShow(const Shape& item);

  InputViewer(const LayerParameter& source, const Shape& item);

  const Shape& item_shape() const { return shape_; }
  // Undoes the layer's mean, std_value, scale and channel order. If the result is not in the range
  // of pixel values, it is rescaled to fill that range.
  Image Show(const float* item) const;

 private:
  Shape shape_;
  bool rgb_;
  bool from_bytes_;  // Whether the layer read pixels from 0 to 255.
  // A pixel is its value times its channel's factor, plus its own mean.
  std::vector<float> factors_;
  std::vector<float> means_;
};

}  // namespace caffe
