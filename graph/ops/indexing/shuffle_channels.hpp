#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// x: (N, C, ...) of any element type -> the same shape, with the first channel of each group, then
// the second of each, and so on. It keeps the layout, which a Reshape and a Transpose would not.
Value ShuffleChannels(Value x, int64_t groups);

}  // namespace caffe::graph
