#pragma once

#include "graph/graph.hpp"
#include "kernels/convolution.hpp"

namespace caffe::graph {

// im2col: the input patch for each output position of a convolution.
// x: (N, C, size...) -> (N, C * kernel count, output size...).
Value Unfold(Value x, const kernels::ConvolutionGeometry& geometry);

}  // namespace caffe::graph
