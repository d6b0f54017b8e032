// Images and records as tensors of (channels, height, width).
#pragma once

#include <memory>

#include "base/tensor.hpp"
#include "io/image.hpp"

namespace caffe {

// A view, which `image` must outlive.
Tensor PictureOver(const Image& image);

Tensor PictureOf(Image image);

// A copy of a picture of bytes.
Image ImageFrom(const Tensor& picture);

// Decodes a record that is encoded, in `mode`. Any other gives a view, which `datum` must outlive
// unless `owner` keeps it alive. Throws if the values do not fit the record's shape.
Tensor PictureOf(const Datum& datum, ColorMode mode, std::shared_ptr<void> owner = nullptr);

}  // namespace caffe
