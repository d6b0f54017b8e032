// Local response normalisation of x: (N, C, H, W). The gradients read nothing but x.
#pragma once

#include "graph/graph.hpp"
#include "kernels/lrn.hpp"

namespace caffe::graph {

// x (k + alpha * the mean of x^2 over the channels around it)^-beta.
Value Lrn(Value x, const kernels::LrnWindow& window);

// x (1 + alpha * the mean of x^2 over a square around it)^-beta. As in Caffe, k is not used.
Value LrnWithinChannel(Value x, const kernels::LrnWindow& window);

}  // namespace caffe::graph
