// Changing the size of images, which are (N, C, H, W). A `size` is the new height and width.
#pragma once

#include <string>

#include "exchange/strict/compose/net_builder.hpp"

namespace caffe::compose {

// Pooling with an output of `size`. Caffe's Pooling rounds its size up, so any excess is cropped.
Operand PooledInto(NetBuilder& net, const Operand& x, const std::string& options,
                   const Shape& size);

// What the Upsample layer gives.
Operand Upsampled(NetBuilder& net, const Operand& x, const Shape& size);

// What the Interp layer does along one axis, as a matrix for Mixed.
Tensor LinearInterpolation(int64_t input, int64_t output, bool align_corners);

}  // namespace caffe::compose
