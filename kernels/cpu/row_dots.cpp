#include "kernels/cpu/row_dots.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/row_dots.cpp"
#include "kernels/cpu/lanes.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

template <int64_t kRows>
HWY_INLINE void DotsOfRows(const float* matrix, int64_t pitch, const float* vector, int64_t length,
                           float* result) {
  Wide sums[kRows] = {};
  int64_t i = 0;
  for (; i + Wide::kLanes <= length; i += Wide::kLanes) {
    const Wide x = Wide::Load(vector + i);
#pragma GCC unroll 8
    for (int64_t row = 0; row < kRows; ++row) {
      sums[row] = MulAdd(Wide::Load(matrix + row * pitch + i), x, sums[row]);
    }
  }
#pragma GCC unroll 8
  for (int64_t row = 0; row < kRows; ++row) {
    result[row] = sums[row].Sum();
    for (int64_t j = i; j < length; ++j) {
      result[row] += matrix[row * pitch + j] * vector[j];
    }
  }
}

void RowDots(const float* matrix, int64_t pitch, int64_t count, const float* vector, int64_t length,
             float* result) {
  // Several rows at once keep more reads in flight.
  constexpr int64_t kAtOnce = 4;
  int64_t row = 0;
  for (; row + kAtOnce <= count; row += kAtOnce) {
    DotsOfRows<kAtOnce>(matrix + row * pitch, pitch, vector, length, result + row);
  }
  for (; row < count; ++row) {
    DotsOfRows<1>(matrix + row * pitch, pitch, vector, length, result + row);
  }
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_FUNCTION(RowDots)
