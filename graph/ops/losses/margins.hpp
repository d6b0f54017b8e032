// Functions for margin losses. At points with no derivative, they use Caffe's gradient.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// max(x, 0), whose derivative at 0 is 0.
Value PositivePart(Value x);

// sqrt(x), whose derivative is taken as 1 / (2 (sqrt(x) + guard)), and so is finite at 0.
Value GuardedSqrt(Value x, double guard);

}  // namespace caffe::graph
