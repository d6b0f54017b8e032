// Rounding tensors to narrow numbers, several to a word: see Words in block_product.hpp.
#pragma once

#include "kernels/context.hpp"

namespace caffe::kernels::cpu {

// Whether a product of these sizes saves more by bfloat16 than it costs to round the factors.
inline bool WorthPairing(int64_t rows, int64_t columns, int64_t depth) {
  return rows >= 48 && columns >= 48 && depth >= 32;
}

// Rounds to bfloat16, and pairs the first half of `axis` with the second, or past its end with 0.
// A product may take its depth in any order, so long as both factors agree.
extern Tensor (*const PairHalves)(const Context& context, const Tensor& x, int axis);

// The shape of that result.
inline Shape PairedShape(const Shape& x, int axis) { return x.With(axis, x[axis] - x[axis] / 2); }

// Rounds to uint8, into `bytes` of the same shape. It is fast where both run the same way.
extern void (*const RoundToBytes)(const Tensor& x, const Quantization& rounding,
                                  const Tensor& bytes);

}  // namespace caffe::kernels::cpu
