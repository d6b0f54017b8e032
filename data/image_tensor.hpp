// Images and records as tensors of (channels, height, width).
#pragma once

#include <memory>

#include "base/tensor.hpp"
#include "io/image.hpp"

namespace caffe {

// A view, which `image` must outlive.
Tensor ImageTensorOver(const Image& image);

Tensor ImageTensorOf(Image image);

// A copy of an image of bytes.
Image ImageFrom(const Tensor& tensor);

// Decodes an encoded record in `mode`. For a raw record, returns a view, which `datum` must outlive
// unless `owner` keeps it alive. Throws if the values do not fit the record's shape.
Tensor ImageTensorOf(const Datum& datum, ColorMode mode, std::shared_ptr<void> owner = nullptr);

}  // namespace caffe
