// The low-precision type that the operands of a convolution or a matrix product are rounded to.
#pragma once

#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

struct Rounding {
  ElementType type = ElementType::kFloat32;  // float32 (no rounding), bfloat16 or uint8.
  // For uint8: real = scale * (byte - zero_point). The tensor does not carry these parameters.
  float scale = 1;
  int zero_point = 0;

  bool narrows() const { return type != ElementType::kFloat32; }
};
inline bool operator==(const Rounding& a, const Rounding& b) {
  return a.type == b.type && a.scale == b.scale && a.zero_point == b.zero_point;
}

constexpr Rounding kToBfloat16 = {ElementType::kBFloat16};

// Rounds x into `to`, to nearest with ties to even. `to` has x's shape and the rounding's type. In
// uint8, NaN becomes 0.
extern Kernel<void(const Context&, const Tensor& x, const Rounding&, const Tensor& to)> RoundInto;

// Converts between float32 and bfloat16. Returns x itself if it has that type, or is undefined.
extern Kernel<Tensor(const Context&, const Tensor& x, ElementType)> StoredAs;

// Converts a tensor of the rounding's type back to floats.
Tensor Widened(const Tensor& narrow, const Rounding& rounding);

}  // namespace kernels
}  // namespace caffe
