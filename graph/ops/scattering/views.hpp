// Views of part of a value of any type, which copy nothing. Axes are not negative.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// `count` positions along `axis`, `step` apart, from `first`. The step may be negative, but not 0.
Value Every(Value x, int axis, int64_t first, int64_t step, int64_t count);
// Every position, from the last to the first.
Value Reversed(Value x, int axis);

// The elements at one position of `axis`, which the result does not have.
Value SliceAt(Value x, int axis, int64_t position);

// The diagonal over two axes of equal size. It runs along `axis`, and the result does not have
// `later_axis`.
Value Diagonal(Value x, int axis, int later_axis);

}  // namespace caffe::graph
