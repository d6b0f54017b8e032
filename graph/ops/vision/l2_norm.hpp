#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// factors * x / sqrt(sum of x^2 + eps), for x: (N, C, ...) and factors that broadcast to it. The
// sum is over the channels of each pixel, or with `across_spatial` over each item. The gradient
// reads x and the norms.
Value L2Normalization(Value x, Value factors, bool across_spatial, double eps);

}  // namespace caffe::graph
