// Changing the size of images: x: (N, C, H, W) -> (N, C, H', W'), where `size` is (H', W').
#pragma once

#include "graph/graph.hpp"
#include "kernels/resampling.hpp"

namespace caffe::graph {

Value Resize(Value x, const Shape& size, kernels::Interpolation interpolation);

// Unpooling: writes each element of x to its position, row * W' + column, in its channel, and zeros
// elsewhere. The positions have the shape and the element type of x, and get no gradient. If
// several elements have one position the last is kept, but each gets the gradient, as in SegNet's
// fork.
Value PlacePixels(Value x, Value positions, const Shape& size);

}  // namespace caffe::graph
