#pragma once

#include "graph/graph.hpp"
#include "kernels/detection/priors.hpp"

namespace caffe::graph {

// (1, 2, 4 P), in the graph and of the element type of `like`: see kernels::PriorBoxes. It is a
// constant, so a program that only runs forward computes it once.
Value PriorBoxes(Value like, const kernels::PriorGrid& grid);

// In the shapes of kernels::PriorPredictions.
struct PriorPredictions {
  Value offsets;
  Value scores;
  Value priors;
};

}  // namespace caffe::graph
