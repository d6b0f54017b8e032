// Picking rows by their position. Indices may have any element type, and get no gradient. One that
// is not a whole number within the rows is an error when the program runs.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// x: (rows, rest...), indices: (any...) -> (any..., rest...).
Value Gather(Value x, Value indices);

// The transpose of that. x: (any..., rest...) -> (rows, rest...), where repeated indices add up.
Value ScatterAdd(Value x, Value indices, int64_t rows);

// The row-major positions of the elements that are not 0, found on the host. The size in its type
// is only a bound: the count of x. Gather and its gradient take such indices at their real size.
Value FlatNonZero(Value x);

}  // namespace caffe::graph
