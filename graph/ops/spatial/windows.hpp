// Pooling over any number of spatial axes: x: (N, C, size...) -> (N, C, output size...).
#pragma once

#include "graph/graph.hpp"
#include "kernels/spatial/windows.hpp"

namespace caffe::graph {

// The maximum of each window. Padding is ignored.
Value WindowMax(Value x, const kernels::Windows& windows);
// The position of that maximum: see kernels::ArgMaxPool.
Value WindowArgMax(Value x, const kernels::Windows& windows, bool column_major);

Value WindowSum(Value x, const kernels::Windows& windows);
// With `count_padding`, the padding counts as zeros. The part of a window beyond the padding never
// counts.
Value WindowMean(Value x, const kernels::Windows& windows, bool count_padding);

}  // namespace caffe::graph
