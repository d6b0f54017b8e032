#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// e^x over its sum along `axis`.
Value Softmax(Value x, int axis);

// The gradient of x, from y = Softmax(x, axis) and dy.
Value SoftmaxGradient(Value y, Value dy, int axis);

}  // namespace caffe::graph
