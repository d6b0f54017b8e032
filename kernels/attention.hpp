#pragma once

#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

// x: (..., queries, keys) -> the same shape. Row i is the softmax of its first i + 1 scores, and 0
// after them, whatever x holds there. Its gradient is SoftmaxGradient's, along the last axis.
extern Kernel<Tensor(const Context&, const Tensor& x)> CausalSoftmax;

}  // namespace kernels
}  // namespace caffe
