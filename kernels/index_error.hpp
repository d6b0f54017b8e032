#pragma once

#include <cstdint>

#include "base/check.hpp"

namespace caffe::kernels {

// Throws for a label or an index that is not an integer in [0, bound). The message calls it `noun`.
[[noreturn]] inline void FailOnIndex(const char* noun, int64_t position, double value,
                                     int64_t bound) {
  const Error error(
      fmt::format("the {} at position {} is {:g}, but must be a whole number from 0 to {}.", noun,
                  position, value, bound - 1));
  throw error.OfElement(position);
}

}  // namespace caffe::kernels
