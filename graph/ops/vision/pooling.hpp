// Pooling of images: x: (N, C, H, W) -> (N, C, H', W').
#pragma once

#include "graph/graph.hpp"
#include "kernels/pooling.hpp"

namespace caffe::graph {

struct Pooled {
  Value value;
  // The position, row * W + column in int32, of the element that each window selected, if any. The
  // gradient reads only this, and it has no gradient itself.
  Value choice = Value();
};

// The choice is computed only if something reads it.
Pooled MaxPool(Value x, const kernels::PoolingGeometry& geometry);
// The geometry of `node` if it is a MaxPool; else null.
const kernels::PoolingGeometry* MaxPoolWindows(const Node& node);

// Samples an element of each window, with probability proportional to its value.
Pooled StochasticPool(Value x, Value key, const kernels::PoolingGeometry& geometry);

// The expected value of StochasticPool. Asking for its gradient is an error.
Value ExpectedPool(Value x, const kernels::PoolingGeometry& geometry);

// The padding counts as zeros along the axes with `counts_pad`.
Value AveragePool(Value x, const kernels::PoolingGeometry& geometry);
// dy -> dx.
Value AveragePoolGradient(Value dy, const kernels::PoolingGeometry& geometry);

}  // namespace caffe::graph
