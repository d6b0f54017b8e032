// Pooling of images: x: (N, C, H, W) -> (N, C, H', W').
#pragma once

#include "graph/graph.hpp"
#include "kernels/pooling.hpp"

namespace caffe::graph {

struct Pooled {
  Value value;
  // In int32, row * W + column of the element that each window gave, if it gave one. It is all that
  // the gradient reads, and has no gradient itself.
  Value choice = Value();
};

// The choice is computed only if something reads it.
Pooled MaxPool(Value x, const kernels::PoolingGeometry& geometry);
// Null unless `node` is one.
const kernels::PoolingGeometry* MaxPoolWindows(const Node& node);

// Draws an element of each window, with a chance in proportion to its value.
Pooled StochasticPool(Value x, Value key, const kernels::PoolingGeometry& geometry);

// What StochasticPool gives on average. Asking for its gradient is an error.
Value ExpectedPool(Value x, const kernels::PoolingGeometry& geometry);

// The padding counts as zeros, along the axes that say so.
Value AveragePool(Value x, const kernels::PoolingGeometry& geometry);
// dy -> dx.
Value AveragePoolGradient(Value dy, const kernels::PoolingGeometry& geometry);

}  // namespace caffe::graph
