#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// Each has the shape of x, with k along the axis.
struct Ranking {
  Value values;
  Value indices;  // In int32.
};

// The k largest along `axis`, in descending order. Of equal values the later comes first, as in
// Caffe, and NaN counts as the lowest. No gradient flows through it.
Ranking TopK(Value x, int axis, int64_t k);

}  // namespace caffe::graph
