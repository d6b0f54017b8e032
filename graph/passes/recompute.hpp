#pragma once

#include <vector>

#include "graph/graph.hpp"

namespace caffe::graph {

// Of the values `needed` by a backward pass, those that a forward pass has to keep if the others
// are computed again, each at most once. It cuts the graph between layers where few bytes cross, so
// that those bytes and the values of one piece, which are all that is held at once, are as few as
// it can find. Small values, and those of the last piece, are kept.
std::vector<int> ChooseCheckpoints(const Graph& graph, const std::vector<int>& needed);

// Values of so few elements, such as statistics, cost too little memory to matter.
constexpr int64_t kSmallValue = 4096;

}  // namespace caffe::graph
