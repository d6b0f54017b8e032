#pragma once

#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/portable.hpp"

namespace caffe {

// A stream of random numbers (SplitMix64). Its whole state is one word, and it skips ahead in
// constant time, so any number of threads can fill a tensor with the same values. Unlike the
// distributions of <random>, it gives the same numbers on every platform.
class Random {
 public:
  DOPPIO_PORTABLE explicit Random(uint64_t seed) : state_(seed) {}

  // Random(state()) continues the stream from this point.
  uint64_t state() const { return state_; }

  DOPPIO_PORTABLE uint64_t Next() {
    state_ += kStride;
    uint64_t bits = state_;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  // This stream as it will be after `draws` calls of Next.
  DOPPIO_PORTABLE Random Skipped(uint64_t draws) const { return Random(state_ + draws * kStride); }
  // Returns an independent stream. Uses one draw.
  Random Fork() { return Random(Next()); }
  // The stream that Fork would give after `index` draws, for example to have one stream for each
  // record.
  Random ForkAt(uint64_t index) const { return Skipped(index).Fork(); }

  // In [0, 1). One draw.
  DOPPIO_PORTABLE double Uniform() {
    return static_cast<double>(static_cast<int64_t>(Next() >> 11)) * kUnit;
  }
  // In [0, bound). One draw.
  int64_t Below(int64_t bound) { return static_cast<int64_t>(Next() % bound); }
  // With mean 0 and variance 1. Two draws.
  DOPPIO_PORTABLE double Gaussian() {
    const double radius = std::sqrt(-2 * std::log(1 - Uniform()));
    return radius * std::cos(2 * M_PI * Uniform());
  }

  template <typename T>
  void Shuffle(std::vector<T>* items) {
    for (int64_t left = items->size(); left > 1; --left) {
      std::swap((*items)[left - 1], (*items)[Below(left)]);
    }
  }

 private:
  static constexpr uint64_t kStride = 0x9e3779b97f4a7c15;
  static constexpr double kUnit = 1.0 / (uint64_t{1} << 53);

  uint64_t state_;
};

}  // namespace caffe
