#pragma once

#include <cstdint>
#include <vector>

namespace caffe {

// How quantised integers map to real numbers: real = scale * (integer - zero_point).
struct Quantization {
  // One for the whole tensor, or one for each position along `axis`. Each is above 0.
  std::vector<float> scales;
  // One for each scale. An empty list means that all are 0.
  std::vector<int32_t> zero_points;
  int axis;
};

inline bool operator==(const Quantization& a, const Quantization& b) {
  return a.scales == b.scales && a.zero_points == b.zero_points &&
         (a.axis == b.axis || a.scales.size() == 1);
}

}  // namespace caffe
