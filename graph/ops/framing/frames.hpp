#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// A view of all complete windows of `length` positions that start at a multiple of `step`.
// x: (positions, rest...) -> (frames, length, rest...). Throws if there is no complete window.
Value Frames(Value x, int64_t length, int64_t step);

}  // namespace caffe::graph
