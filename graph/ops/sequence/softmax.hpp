#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// e^x over its sum along `axis`.
Value Softmax(Value x, int axis);

// From y = Softmax(x, axis) and its gradient to that of x.
Value SoftmaxGradient(Value y, Value dy, int axis);

}  // namespace caffe::graph
