#pragma once

#include <vector>

#include "graph/graph.hpp"

namespace caffe::graph {

// Gradient checkpointing: chooses which of the values `needed` by a backward pass the forward pass
// must keep, so that the others can be recomputed, each at most once. The graph is cut into pieces
// between layers where few bytes cross. The search tries to minimise those bytes plus the values of
// one piece, which is all that is in memory at once. Small values, and those of the last piece, are
// always kept.
std::vector<int> ChooseCheckpoints(const Graph& graph, const std::vector<int>& needed);

// Values of so few elements, such as statistics, cost too little memory to matter.
constexpr int64_t kSmallValue = 4096;

}  // namespace caffe::graph
