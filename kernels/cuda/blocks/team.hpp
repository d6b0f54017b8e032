// Sums and maxima over some threads of a block, in an order that depends only on their number.
#pragma once

#include <cfloat>
#include <cmath>

#include "kernels/cuda/blocks/block.hpp"

namespace caffe::kernels::cuda {

// A way to combine values of V: its Join(a, b), which commutes, and the Nothing() that changes no
// value.

template <typename V>
struct Sum {
  using Value = V;
  DOPPIO_PORTABLE static V Nothing() { return V{}; }
  DOPPIO_PORTABLE static V Join(const V& a, const V& b) { return a + b; }
};

// It passes over a NaN.
template <typename T>
struct Max {
  using Value = T;
  DOPPIO_PORTABLE static T Nothing() { return sizeof(T) == sizeof(float) ? -FLT_MAX : -DBL_MAX; }
  DOPPIO_PORTABLE static T Join(T a, T b) { return std::fmax(a, b); }
};

// Two sums that are taken together.
template <typename V>
struct Pair {
  DOPPIO_PORTABLE Pair operator+(const Pair& other) const {
    return {first + other.first, second + other.second};
  }

  V first;
  V second;
};

template <typename T, int kWidth>
DOPPIO_PORTABLE Pack<T, kWidth> operator+(const Pack<T, kWidth>& a, const Pack<T, kWidth>& b) {
  Pack<T, kWidth> sum = a;
  for (int lane = 0; lane < kWidth; ++lane) {
    sum[lane] += b[lane];
  }
  return sum;
}

constexpr int kTeamThreads = 256;

// The shared memory that teams join their values in.
template <typename V>
struct TeamScratch {
  V values[kTeamThreads];
};

// Divides a block of kTeamThreads into teams of `size` threads, whose numbers are `step` apart.
// Both are powers of two.
struct Teams {
  // Teams of neighbours, with enough threads for `length` terms at `each` a thread, or a block.
  static Teams For(int64_t length, int64_t each, int most = kTeamThreads) {
    int size = 1;
    while (size < most && size * each < length) {
      size *= 2;
    }
    return {size, 1};
  }

  DOPPIO_PORTABLE int count() const { return kTeamThreads / size; }
  DOPPIO_IN_BLOCK int TeamOf(const Block& block) const {
    return block.thread / (step * size) * step + block.thread % step;
  }
  DOPPIO_IN_BLOCK int RankOf(const Block& block) const { return block.thread / step % size; }

  // Gives each thread the join of its team's values. The whole block calls it, and may use
  // `scratch` again at once.
  template <typename How, typename V>
  DOPPIO_IN_BLOCK V Join(const Block& block, const V& own, TeamScratch<V>& scratch) const {
    V value = own;
    const int span = step * size;
    int distance = step;
    for (; distance < span && distance < kWarp; distance *= 2) {
      value = How::Join(value, block.ShuffleXor(value, distance));
    }
    if (distance < span) {
      scratch.values[block.thread] = value;
      block.Sync();
      const int first = block.thread / span * span + block.thread % distance;
      value = scratch.values[first];
      for (int offset = distance; offset < span; offset += distance) {
        value = How::Join(value, scratch.values[first + offset]);
      }
      block.Sync();
    }
    return value;
  }

  int size;
  int step;
};

}  // namespace caffe::kernels::cuda
