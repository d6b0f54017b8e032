#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// Replaces groups of nodes by fused operations, which compute the same in fewer passes over memory.
// A value that an Output reads is still computed. Fused operations have no gradient rules, so this
// comes after Differentiate.
void Fuse(Graph* graph);

// Fusions in a backward graph that help only on a GPU. Runs before Fuse, whose elementwise chains
// may merge recomputed values with values that depend on a gradient.
void FuseGradientsForGpu(Graph* graph);

}  // namespace caffe::graph
