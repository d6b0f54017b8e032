#pragma once

#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

// e^x over its sum along `axis`.
extern Kernel<Tensor(const Context&, const Tensor& x, int axis)> Softmax;

// y, dy -> dx.
extern Kernel<Tensor(const Context&, const Tensor& y, const Tensor& dy, int axis)> SoftmaxGradient;

}  // namespace kernels
}  // namespace caffe
