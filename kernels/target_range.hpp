// The targets that SigmoidLoss takes. For back ends only: public headers do not include fmt.
#pragma once

#include <cstdint>

#include "base/check.hpp"
#include "base/portable.hpp"

namespace caffe::kernels {

// Allows a margin for a rounded scale such as 0.00393. Beyond it, the loss has no lower bound.
template <typename T>
DOPPIO_PORTABLE bool IsProbability(T target) {
  return target >= static_cast<T>(-0.01) && target <= static_cast<T>(1.01);
}

[[noreturn]] inline void FailOnTarget(int64_t position, double target) {
  const Error error(fmt::format(
      "the target at position {} is {:g}, but must be from 0 to 1. Rescale the targets.", position,
      target));
  throw error.OfElement(position);
}

}  // namespace caffe::kernels
