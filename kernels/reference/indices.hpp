#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/tensor.hpp"
#include "kernels/index_error.hpp"

namespace caffe::kernels::reference {

// Indices that are stored as real numbers, such as labels, in row-major order; the `ignored` one
// becomes -1. Throws on any other that is not a whole number in [0, bound), calling it a `noun`.
inline std::vector<int64_t> CheckedIndices(const Tensor& values, int64_t bound, const char* noun,
                                           std::optional<int> ignored = std::nullopt) {
  std::vector<int64_t> indices;
  indices.reserve(values.count());
  for (const double value : values.ToVector<double>()) {
    const bool skip = ignored.has_value() && value == *ignored;
    if (!skip && !(value >= 0 && value < bound && value == std::floor(value))) {
      FailOnIndex(noun, indices.size(), value, bound);
    }
    indices.push_back(skip ? -1 : static_cast<int64_t>(value));
  }
  return indices;
}

}  // namespace caffe::kernels::reference
