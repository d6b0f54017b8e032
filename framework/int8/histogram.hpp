#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/quantization.hpp"

namespace caffe {

// A histogram with a fixed number of equal bins around 0. The bins widen as larger values arrive.
class Histogram {
 public:
  // The values must be finite.
  void Add(const float* values, int64_t count);

  // The uint8 quantisation with the least squared error: clipping a few outliers gives finer steps
  // for all other values. 0 stays exactly representable, as padding needs.
  Quantization BestQuantization() const;

  bool has_only_zeros() const { return least_ == greatest_; }

 private:
  static constexpr int kBinsEachSide = 4096;

  void WidenTo(float magnitude);
  double SquaredError(const Quantization& rounding) const;

  std::vector<int64_t> counts_ = std::vector<int64_t>(std::size_t{2} * kBinsEachSide);
  double width_ = 0;  // Of a bin: a power of two, or 0 while all values are 0.
  float least_ = 0;
  float greatest_ = 0;
};

}  // namespace caffe
