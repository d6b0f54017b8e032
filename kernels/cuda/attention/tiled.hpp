// The two forms of tiled attention. Each takes tensors of its own type that are not empty, and
// writes results that the caller has allocated.
#pragma once

#include <algorithm>

#include "kernels/attention/attend.hpp"

namespace caffe::kernels::cuda {

// What the first launch of a gradient stores for the second.
constexpr int kBytesOfAQuery = 16;

inline Shape WiderOfKeysAndValues(const AttentionInputs& x) {
  return x.keys.shape().With(3, std::max(x.keys.size(3), x.values.size(3)));
}

void AttendInFloat32(const Context& context, const AttentionInputs& inputs, const Tensor& y);
void AttendGradientInFloat32(const Context& context, const AttentionInputs& x, const Tensor& dy,
                             const AttentionGradients& gradients);

// On tensor cores. The tensors fill packs, and their heads have at most this many features. The
// gradient needs the result and the statistics of the forward pass.
constexpr int kWidestNarrowHead = 128;
void AttendInBfloat16(const Context& context, const AttentionInputs& x, const Tensor& y);
void AttendGradientInBfloat16(const Context& context, const AttentionInputs& x, const Tensor& dy,
                              const AttentionGradients& gradients);

}  // namespace caffe::kernels::cuda
