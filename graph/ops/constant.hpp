// Constants. A program that only runs forward computes them once.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// A tensor filled with `number`. `like` gives the graph and the element type.
Value Full(Value like, const Shape& shape, double number);

// A constant with these elements. `like` gives the graph and the element type.
Value Constant(Value like, const Tensor& elements);
// The same, keeping the element type of `elements`.
Value Constant(Graph* graph, const Tensor& elements);

}  // namespace caffe::graph
