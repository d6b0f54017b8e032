// The memory formats in which other libraries store images. In Doppio a batch of images always has
// the shape (N, C, H, W); these functions convert to and from the array that another library uses.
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
// The size in bytes of `images` when stored in `format`.
size_t StoredBytes(const Tensor& images, ImageFormat format);

// A row-major tensor of the stored shape. The result is a view if the images are already stored in
// that order.
Tensor ToFormat(const Tensor& images, ImageFormat format);
// The inverse of ToFormat. The result is a view, except from NC4HW4. `channels` is C, or -1 for all
// the stored channels.
Tensor FromFormat(const Tensor& stored, ImageFormat format, int64_t channels = -1);

}  // namespace caffe
