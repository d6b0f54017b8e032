#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// Fuses a channel gate, as in squeeze-and-excitation, into the 1 x 1 convolution that is the only
// reader of the gated images. It is for the CPU, and runs before the passes that choose types.
void FuseGates(const Context& context, Graph* graph);

}  // namespace caffe::graph
