#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// ReLU with a slope below zero for each channel. x: (N, C, ...), slopes: (C) -> (N, C, ...).
Value PRelu(Value x, Value slopes);

}  // namespace caffe::graph
