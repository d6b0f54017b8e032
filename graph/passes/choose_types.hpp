// Stores values in the low-precision types that convolutions and matrix products multiply in.
#pragma once

#include <unordered_map>

#include "graph/graph.hpp"
#include "kernels/rounding.hpp"

namespace caffe::graph {

// The weights that are not being trained, by value id. For int8 weights, the Rounding is the
// quantisation of the input that they multiply.
using FrozenWeights = std::unordered_map<int, kernels::Rounding>;

// Moves the rounding of each convolution's or Gemm's input to where that value is written: into the
// epilogue of the previous one, through any reshape, max pooling and concatenation between the two.
// A value that is also read as floats, such as a residual, is written in both types, so no result
// changes. Runs after Fuse, and returns whether it changed any type.
bool ChooseTypes(const Context& context, const FrozenWeights& steady, Graph* graph);

}  // namespace caffe::graph
