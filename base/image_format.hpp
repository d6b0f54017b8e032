// The orders in which other libraries store images. Here a batch of images always has the shape
// (N, C, H, W); these functions give and take the array that another library sees.
#pragma once

#include <cstdint>

#include "base/tensor.hpp"

namespace caffe {

enum class ImageFormat {
  kNCHW,    // (N, C, H, W).
  kNHWC,    // (N, H, W, C).
  kNC4HW4,  // (N, C / 4 rounded up, H, W, 4). The channels past C hold zeros.
};

// The shape under which `format` stores images of the shape (N, C, ...). Its count() includes the
// padding.
Shape StoredShape(const Shape& images, ImageFormat format);
// The memory that they take there.
size_t StoredBytes(const Tensor& images, ImageFormat format);

// A plain tensor of the stored shape. It is a view where the images already lie that way.
Tensor ToFormat(const Tensor& images, ImageFormat format);
// The reverse, which is a view except from NC4HW4. `channels` is C; -1 takes all that are stored.
Tensor FromFormat(const Tensor& stored, ImageFormat format, int64_t channels = -1);

}  // namespace caffe
