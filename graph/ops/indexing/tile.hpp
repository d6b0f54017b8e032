#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// `repeats` copies of x, of any element type, one after another along `axis`.
Value Tile(Value x, int axis, int64_t repeats);

}  // namespace caffe::graph
