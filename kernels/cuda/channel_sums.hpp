#pragma once

#include "kernels/context.hpp"

namespace caffe::kernels::cuda {

// The sums over all but axis 1, such as a bias's gradient. x is not empty, and is channels-last or
// a matrix whose rows have no gaps.
Tensor ChannelSums(const Context& context, const Tensor& x);

// The same for a matrix of float32, which it also rounds into `rounded`, whose rows have no gaps.
Tensor RoundAndSum(const Context& context, const Tensor& x, const Tensor& rounded);

}  // namespace caffe::kernels::cuda
