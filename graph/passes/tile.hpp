#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// A 1 x 1 convolution that alone reads a product of images and a gate for each of their channels
// applies that gate as it reads. For the CPU, and before the passes that choose types.
// False if it found none.
bool GateAsRead(const Context& context, Graph* graph);

// Joins a convolution with a depthwise convolution or a max pooling that alone reads it, where the
// back end can run the two tile by tile. No other pass knows the joined nodes, so this is the last.
// It changes no bit, except that the image between them is never rounded to bfloat16.
// False if it found no such pair.
bool RunInTiles(const Context& context, Graph* graph);

}  // namespace caffe::graph
