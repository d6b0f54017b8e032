#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// x: (..., N, N) -> (...). The gradient is correct for a singular matrix too.
Value Det(Value x);

}  // namespace caffe::graph
