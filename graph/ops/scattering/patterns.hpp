// Values whose elements depend on their indices.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// -> (count): start + i delta, for two single numbers of one type. Neither gets a gradient.
Value Progression(Value start, Value delta, int64_t count);

// x: (..., rows, columns), of any type, with zeros below the diagonal if `upper`, else above it.
// `diagonal` is one number: the diagonal's offset to the right of the main one.
Value Trilu(Value x, Value diagonal, bool upper);

}  // namespace caffe::graph
