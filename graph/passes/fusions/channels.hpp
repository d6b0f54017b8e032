// Recognising values that have one number for each channel.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// Whether `operand` broadcasts against x: (N, C, ...) with one number for each channel.
bool IsPerChannel(const Shape& operand, const Shape& x);

// A per-channel value, reshaped to (C). Undefined for kNoValue.
Value ChannelVector(Graph* graph, int value);

// Of the two inputs of `node`, the one that is not `value`; kNoValue if it does not read `value`.
int OtherInput(const Node& node, int value);

}  // namespace caffe::graph
