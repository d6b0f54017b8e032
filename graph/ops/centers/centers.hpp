#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// x: (N, K), centers: (classes, K), labels: (N) -> (N, K): each item minus the centre of its class.
// In place of a gradient, and whatever that of the result is, a centre gets the update of center
// loss: minus the sum of its items' offsets, over 1 + their number.
Value OffsetsFromCenters(Value x, Value centers, Value labels);

}  // namespace caffe::graph
