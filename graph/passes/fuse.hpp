#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// Replaces groups of nodes by fused operations, which compute the same in fewer passes over memory.
// A value that an Output reads is still computed. Fused operations have no gradient rules, so this
// comes after Differentiate.
void Fuse(Graph* graph);

}  // namespace caffe::graph
