// Changing the order of axes.
#pragma once

#include "exchange/strict/compose/net_builder.hpp"

namespace caffe::compose {

// The most slices that a permutation may be built from. More would make the net impractical.
constexpr int64_t kMostSlices = 256;

// Axis i of the result is axis order[i] of x. Built from slices, or from a Permute layer if the
// target has one or too many slices would be needed. A later permutation may make that layer
// unused.
Operand Permuted(NetBuilder& net, const Operand& x, const Shape& order);

// Like Reshaped, but emits a ShuffleChannel layer if the target has one and it is equivalent to
// this reshape together with the permutation that produced x and the Reshape before that.
Operand ReshapedOrShuffled(NetBuilder& net, const Operand& x, const Shape& shape);

}  // namespace caffe::compose
