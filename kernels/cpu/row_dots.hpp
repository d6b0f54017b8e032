// A product with one row on its left, which is bound by reading the right: nothing is packed.
#pragma once

#include <cstdint>

#include "kernels/cpu/block_product.hpp"

namespace caffe::kernels::cpu {

// result[i] = vector . matrix[i * pitch...], for `count` rows of `length` words, on all threads.
// The words are floats, or bytes with the vector as `a`.
extern void (*const RowDots)(Words words, const float* matrix, int64_t pitch, int64_t count,
                             const float* vector, int64_t length, float* result);

// Applies `finish` to one pixel's channels, in place.
extern void (*const FinishRow)(const Finish& finish, int64_t count, float* row);

}  // namespace caffe::kernels::cpu
