#pragma once

#include "kernels/context.hpp"

namespace caffe::kernels::cuda {

// c = a b, or c += a b, for a: (B, M, K), b: (B, K, N) and c: (B, M, N), whose rows have no gaps.
void MultiplyInto(const Context& context, const Tensor& a, const Tensor& b, const Tensor& c,
                  bool accumulate = false);

}  // namespace caffe::kernels::cuda
