#pragma once

#include <functional>

#include "graph/graph.hpp"

namespace caffe::graph {

using GradientWatcher = std::function<void(const Context&, const Tensor& gradient)>;

// x itself. For debugging: a backward pass that computes its gradient shows that to `watcher`.
Value WatchGradient(Value x, GradientWatcher watcher);

}  // namespace caffe::graph
