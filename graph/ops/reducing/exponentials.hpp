// Logarithms of sums of exponentials, computed without intermediate overflow.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// The result keeps each of `axes` with size 1.
Value ReduceLogSumExp(Value x, const Shape& axes);

// x is in the net's type.
Value LogSoftmax(Value x, int axis);

}  // namespace caffe::graph
