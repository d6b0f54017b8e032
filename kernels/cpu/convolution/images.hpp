// The layouts that convolutions read images in.
#pragma once

#include "kernels/context.hpp"

namespace caffe::kernels::cpu {

// Channels-last with any gaps between pixels, as a slice of a concatenation is.
inline Tensor WithAdjacentChannels(const Context& context, const Tensor& x) {
  return x.strides()[1] == 1 ? x : x.Clone(Layout::kChannelsLast, context.allocator);
}

// A few planes, such as an image's, are read where they lie.
inline Tensor ForPatches(const Context& context, const Tensor& x) {
  return x.size(1) <= 4 ? x : WithAdjacentChannels(context, x);
}

// With one spatial axis, as an image of one row.
inline Tensor AsImages(const Tensor& x) {
  const Shape& strides = x.strides();
  return x.rank() == 4 ? x
                       : x.Strided({x.size(0), x.size(1), 1, x.size(2)},
                                   {strides[0], strides[1], 0, strides[2]});
}

}  // namespace caffe::kernels::cpu
