#pragma once

#include <functional>

#include "graph/graph.hpp"

namespace caffe::graph {

using GradientWatcher = std::function<void(const Context&, const Tensor& gradient)>;

// Returns x unchanged. For debugging: a backward pass that computes the gradient of x passes it to
// `watcher`.
Value WatchGradient(Value x, GradientWatcher watcher);

}  // namespace caffe::graph
