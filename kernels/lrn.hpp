// Local response normalisation across the channels of x: (N, C, H, W):
// y = x (k + alpha * the mean of x^2 over `size` channels around it)^-beta.
#pragma once

#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

struct LrnWindow {
  int64_t size;  // Odd.
  double alpha;
  double beta;
  double k;
};

extern Kernel<Tensor(const Context&, const LrnWindow&, const Tensor& x)> Lrn;
extern Kernel<Tensor(const Context&, const LrnWindow&, const Tensor& x, const Tensor& dy)>
    LrnGradient;

}  // namespace kernels
}  // namespace caffe
