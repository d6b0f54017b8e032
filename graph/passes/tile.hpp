#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// Fuses a convolution with a depthwise convolution or a max pooling that is its only reader, if the
// back end can run the two tile by tile. No other pass handles the fused nodes, so this runs last.
// Results are bitwise unchanged, except that the image between the two is never rounded to
// bfloat16. Returns false if it found no such pair.
bool RunInTiles(const Context& context, Graph* graph);

}  // namespace caffe::graph
