// A loss that is a sum of terms over the size of the batch. An empty batch has a loss of 0.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/arithmetic.hpp"

namespace caffe {

// The scalar factor * sum(terms) / batch.
inline Tensor BatchMean(const Context& context, const Tensor& terms, int64_t batch,
                        double factor = 1) {
  return kernels::Scaled(context, kernels::SumTo(context, terms, {}),
                         factor / std::max<int64_t>(batch, 1));
}

// factor * slopes * dy / batch, where the scalar `dy` is the gradient of the loss.
inline Tensor BatchMeanGradient(const Context& context, const Tensor& slopes, const Tensor& dy,
                                int64_t batch, double factor = 1) {
  return kernels::Multiply(context, slopes, BatchMean(context, dy, batch, factor));
}

}  // namespace caffe
