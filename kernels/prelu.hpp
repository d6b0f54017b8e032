// ReLU with a slope below zero for each channel. Results keep the layout of x.
#pragma once

#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

// x: (N, C, ...), slopes: (C) -> y.
extern Kernel<Tensor(const Context&, const Tensor& x, const Tensor& slopes)> Prelu;

struct PreluGradients {
  Tensor x;
  Tensor slopes;
};

extern Kernel<PreluGradients(const Context&, const Tensor& x, const Tensor& slopes,
                             const Tensor& dy)>
    PreluGradient;

}  // namespace kernels
}  // namespace caffe
