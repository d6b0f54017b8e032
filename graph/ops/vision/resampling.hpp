// Changing the size of images: x: (N, C, H, W) -> (N, C, H', W'), where `size` is (H', W').
#pragma once

#include "graph/graph.hpp"
#include "kernels/resampling.hpp"

namespace caffe::graph {

Value Resize(Value x, const Shape& size, kernels::Interpolation interpolation);

// Zeros, but for each element of x at its position, row * W' + column, in its channel. The
// positions have the shape and the element type of x, and get no gradient. Of several
// elements with one position the last stays, but each gets its gradient, as in SegNet's fork.
Value PlacePixels(Value x, Value positions, const Shape& size);

}  // namespace caffe::graph
