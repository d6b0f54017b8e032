// Putting the factors of products in the form that the GPU's library multiplies.
#pragma once

#include <array>

#include "kernels/context.hpp"

namespace caffe::kernels::cuda {

// Each is (B, rows, columns), or undefined.
using BlasFactors = std::array<Tensor, 3>;

// Whether factors of float32 are rounded to bfloat16.
bool RoundsFactors(const Context& context);

// The same, each stored by rows or by columns. If the context rounds to bfloat16, or one of them
// has that type, all get it, in one launch.
BlasFactors AsFactors(const Context& context, BlasFactors factors);

// Whether each of `matrices` has rows with no gaps, which do not overlap.
bool IsRowMajor(const Tensor& matrices);

// The type that products of `factor` are added up in.
inline ElementType SumTypeOf(const Tensor& factor) {
  return factor.type() == ElementType::kFloat64 ? ElementType::kFloat64 : ElementType::kFloat32;
}

}  // namespace caffe::kernels::cuda
