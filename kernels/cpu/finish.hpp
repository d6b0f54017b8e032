#pragma once

#include <cstdint>

namespace caffe::kernels::cpu {

// An epilogue as the inner loops take it: relu(scale * x + shift + addend). Null leaves a term out.
struct Finish {
  const float* scale = nullptr;   // By channel.
  const float* shift = nullptr;   // By channel.
  const float* addend = nullptr;  // Laid out as the result is.
  float negative_slope = 1;       // 1 is no ReLU.

  bool empty() const {
    return scale == nullptr && shift == nullptr && addend == nullptr && negative_slope == 1;
  }

  // For the part of the result that starts at `channel`, `offset` elements in.
  Finish From(int64_t channel, int64_t offset) const {
    return {scale != nullptr ? scale + channel : nullptr,
            shift != nullptr ? shift + channel : nullptr,
            addend != nullptr ? addend + offset : nullptr, negative_slope};
  }
};

}  // namespace caffe::kernels::cpu
