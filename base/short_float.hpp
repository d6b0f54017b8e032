// Floating-point numbers of 16 bits. They are for storage: arithmetic on them is done in float.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace caffe {

template <int kExponentBits>
class ShortFloat {
 public:
  ShortFloat() = default;
  // Rounds to nearest, with ties to even. Overflow gives infinity.
  explicit ShortFloat(double value) {
    uint64_t wide = 0;
    std::memcpy(&wide, &value, sizeof(wide));
    bits_ = static_cast<uint16_t>((wide >> 63 << 15) | RoundMagnitude(wide << 1 >> 1));
  }
  static ShortFloat FromBits(uint16_t bits) {
    ShortFloat number;
    number.bits_ = bits;
    return number;
  }

  uint16_t bits() const { return bits_; }
  // Exact.
  operator float() const {  // NOLINT(google-explicit-constructor): as a float widens to a double.
    const uint32_t sign = static_cast<uint32_t>(bits_ >> 15) << 31;
    const uint32_t magnitude = bits_ & 0x7FFFU;
    const uint32_t widened = magnitude << (23 - kFractionBits);
    if (magnitude >= kInfinity) {
      return FloatOf(sign | 0xFFU << 23 | widened);
    }
    if (kBias < 127 && magnitude >> kFractionBits == 0) {
      // Subnormal here, but not as a float: give it a leading 1, and take that away again.
      const uint32_t least_normal = sign | (128U - kBias) << 23;
      return magnitude == 0 ? FloatOf(sign)
                            : FloatOf(least_normal | widened) - FloatOf(least_normal);
    }
    return FloatOf(sign | (widened + ((127U - kBias) << 23)));
  }

 private:
  static constexpr int kFractionBits = 15 - kExponentBits;
  static constexpr int kBias = (1 << (kExponentBits - 1)) - 1;
  static constexpr uint32_t kInfinity = ((1U << kExponentBits) - 1) << kFractionBits;

  static float FloatOf(uint32_t bits) {
    float value = 0;
    std::memcpy(&value, &bits, sizeof(value));
    return value;
  }

  // `wide` holds the bits of a double, with the sign bit cleared.
  static uint64_t RoundMagnitude(uint64_t wide) {
    const uint64_t one = 1;
    if (wide > 0x7FF * (one << 52)) {
      return kInfinity | one << (kFractionBits - 1);  // NaN.
    }
    const int exponent = static_cast<int>(wide >> 52) - 1023 + kBias;
    const uint64_t significand = (wide & ((one << 52) - 1)) | one << 52;
    const int dropped = std::min(52 - kFractionBits + std::max(1 - exponent, 0), 62);
    const uint64_t odd = significand >> dropped & 1;
    const uint64_t kept = (significand + (one << (dropped - 1)) - 1 + odd) >> dropped;
    // The leading 1 of `kept`, and a carry out of it, add to the exponent.
    const uint64_t bits =
        (static_cast<uint64_t>(std::max(exponent - 1, 0)) << kFractionBits) + kept;
    return bits < kInfinity ? bits : uint64_t{kInfinity};
  }

  uint16_t bits_ = 0;
};

using Float16 = ShortFloat<5>;   // IEEE 754's half precision.
using BFloat16 = ShortFloat<8>;  // The upper half of a float.

}  // namespace caffe
