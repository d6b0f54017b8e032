#pragma once

#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

// The sum of a * b over the channels: a, b: (N, C, ...) -> (N, 1, ...).
extern Kernel<Tensor(const Context&, const Tensor& a, const Tensor& b)> ChannelDots;

}  // namespace kernels
}  // namespace caffe
