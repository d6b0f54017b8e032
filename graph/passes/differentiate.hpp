#pragma once

#include <utility>
#include <vector>

#include "graph/graph.hpp"

namespace caffe::graph {

// Consecutive nodes of a graph, such as those of one layer, as a function from `inputs` to
// `outputs`.
struct Subgraph {
  int first_node;
  int end_node;
  Values inputs;
  Values outputs;
};

// A value, and the one that gradient rules read in its place.
using Substitutions = std::vector<std::pair<Value, Value>>;

// Adds the nodes that compute the gradients of the inputs from `dy`, those of the outputs. An
// undefined gradient is zero. A substitution also holds for the views that the function takes of
// that value. Throws if an operation on the way has no gradient.
Values Differentiate(Graph* graph, const Subgraph& function, const Values& dy,
                     const Substitutions& substitutions = {});

}  // namespace caffe::graph
