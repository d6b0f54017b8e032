#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// x: (N, K), centers: (classes, K), labels: (N) -> (N, K): each item minus the centre of its class.
// Instead of a true gradient, and regardless of the result's gradient, each centre gets the update
// of center loss: minus the sum of its items' offsets, divided by 1 + the number of those items.
Value OffsetsFromCenters(Value x, Value centers, Value labels);

}  // namespace caffe::graph
