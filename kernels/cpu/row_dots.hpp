#pragma once

#include <cstdint>

namespace caffe::kernels::cpu {

// result[i] = the dot product of `vector` and row i of a matrix, for `count` rows that are `pitch`
// apart. One sample through a fully connected layer is this, and waits only for memory.
extern void (*const RowDots)(const float* matrix, int64_t pitch, int64_t count, const float* vector,
                             int64_t length, float* result);

}  // namespace caffe::kernels::cpu
