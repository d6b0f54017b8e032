#pragma once

#include <cstdint>

#include "graph/graph.hpp"

namespace caffe::graph {

// Gives each of `groups` even runs of an item's channels mean 0 and variance 1, then scales and
// shifts each channel. Layer normalisation is the case of two axes and one group.
// x: (N, C, ...), and an optional scale and shift: (C) -> (N, C, ...).
Value GroupNormalization(Value x, Value scale, Value shift, int64_t groups, double eps);

}  // namespace caffe::graph
