// Selecting rows by index. Indices may have any element type, and get no gradient. An index that is
// not an integer in [0, rows) is an error when the program runs.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// x: (rows, rest...), indices: (any...) -> (any..., rest...).
Value Gather(Value x, Value indices);

// The transpose of that. x: (any..., rest...) -> (rows, rest...), where repeated indices add up.
Value ScatterAdd(Value x, Value indices, int64_t rows);

// The row-major indices of the nonzero elements, computed on the host. The size in the result's
// Type is only an upper bound, the count of x. Gather and its gradient use the actual size.
Value FlatNonZero(Value x);

}  // namespace caffe::graph
