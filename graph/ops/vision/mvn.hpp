// Mean and variance normalisation. `groups` is the shape of x, with 1 for each axis along which
// elements are normalised together.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// x - mean.
Value SubtractMean(Value x, const Shape& groups);

// (x - mean) / (deviation + eps). As in Caffe, the gradient assumes that the result has a variance
// of exactly 1, whatever eps is. The gradient reads the result, and not x.
Value MeanVarianceNormalization(Value x, const Shape& groups, double eps);

}  // namespace caffe::graph
