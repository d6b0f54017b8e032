// Elements that are stored in one type and computed with in another.
#pragma once

#include <cstring>
#include <type_traits>

#include "base/short_float.hpp"
#include "kernels/cuda/launch.hpp"

namespace caffe::kernels::cuda {

// The type that a kernel computes with, for elements of S.
template <typename S>
using Wide = std::conditional_t<std::is_same_v<S, BFloat16>, float, S>;

template <typename S>
DOPPIO_PORTABLE Wide<S> Widen(S stored) {
  if constexpr (std::is_same_v<S, BFloat16>) {
    uint16_t half = 0;
    memcpy(&half, &stored, sizeof(half));
    const uint32_t bits = uint32_t{half} << 16;
    float value = 0;
    memcpy(&value, &bits, sizeof(value));
    return value;
  } else {
    return stored;
  }
}

// To the nearest, and the even one on a tie. NaN stays NaN.
template <typename S>
DOPPIO_PORTABLE S RoundTo(Wide<S> value) {
  if constexpr (std::is_same_v<S, BFloat16>) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof(bits));
    const bool nan = (bits & 0x7FFFFFFF) > 0x7F800000;
    const uint16_t half = (nan ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    S stored;
    memcpy(static_cast<void*>(&stored), &half, sizeof(half));
    return stored;
  } else {
    return value;
  }
}

template <typename S, int kWidth>
DOPPIO_PORTABLE Pack<Wide<S>, kWidth> Widen(Pack<S, kWidth> stored) {
  Pack<Wide<S>, kWidth> values;
  for (int lane = 0; lane < kWidth; ++lane) {
    values[lane] = Widen(stored[lane]);
  }
  return values;
}

// The bits of two neighbours in bfloat16.
DOPPIO_PORTABLE inline uint32_t RoundPair(float first, float second) {
  uint32_t pair = 0;
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
#else
  const BFloat16 halves[2] = {RoundTo<BFloat16>(first), RoundTo<BFloat16>(second)};
  memcpy(&pair, halves, sizeof(pair));
#endif
  return pair;
}

template <typename S, int kWidth>
DOPPIO_PORTABLE Pack<S, kWidth> RoundTo(const Pack<Wide<S>, kWidth>& values) {
  Pack<S, kWidth> stored;
  if constexpr (std::is_same_v<S, BFloat16> && kWidth % 2 == 0) {
    uint32_t pairs[kWidth / 2];
    for (int i = 0; i < kWidth / 2; ++i) {
      pairs[i] = RoundPair(values[2 * i], values[2 * i + 1]);
    }
    memcpy(static_cast<void*>(&stored), pairs, sizeof(stored));
  } else {
    for (int lane = 0; lane < kWidth; ++lane) {
      stored[lane] = RoundTo<S>(values[lane]);
    }
  }
  return stored;
}

}  // namespace caffe::kernels::cuda
