#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// Replaces groups of nodes by fused operations, which compute the same in fewer passes over memory.
// A value that an Output reads is still computed. Fused operations have no gradient rules, so this
// comes after Differentiate.
void Fuse(Graph* graph);

// The fusions from which only a GPU gains, in a backward graph. It comes before Fuse, whose chains
// may join what is recomputed with what waits for a gradient.
void FuseGradientsForGpu(Graph* graph);

}  // namespace caffe::graph
