#pragma once

#include <cmath>
#include <cstdint>

namespace caffe::kernels::cpu {

// An epilogue as the inner loops take it: min(relu(scale * x + shift + addend), ceiling).
// Null leaves a term out.
struct Finish {
  const float* scale = nullptr;   // By channel.
  const float* shift = nullptr;   // By channel.
  const float* addend = nullptr;  // Laid out as the result is.
  float negative_slope = 1;       // 1 is no ReLU.
  float ceiling = INFINITY;

  bool empty() const {
    return scale == nullptr && shift == nullptr && addend == nullptr && negative_slope == 1 &&
           ceiling == INFINITY;
  }

  // For the part of the result that starts at `channel`, `offset` elements in.
  Finish From(int64_t channel, int64_t offset) const {
    return {scale != nullptr ? scale + channel : nullptr,
            shift != nullptr ? shift + channel : nullptr,
            addend != nullptr ? addend + offset : nullptr, negative_slope, ceiling};
  }
};

}  // namespace caffe::kernels::cpu
