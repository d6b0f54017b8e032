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

// Pairs of a value and the replacement that gradient rules read instead.
using Substitutions = std::vector<std::pair<Value, Value>>;

// Adds the nodes that compute the gradients of the inputs from `dy`, the gradients of the outputs.
// An undefined gradient is zero. A substitution also applies to the views that the function takes
// of that value. Throws if an operation on the way has no gradient.
Values Differentiate(Graph* graph, const Subgraph& function, const Values& dy,
                     const Substitutions& substitutions = {});

}  // namespace caffe::graph
