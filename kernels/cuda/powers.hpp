#pragma once

#include <cmath>

#include "base/portable.hpp"

namespace caffe::kernels::cuda {

constexpr float kLog2OfE = M_LOG2E;

// In one instruction, which is good to 22 bits, and gives 0 below the normal floats.
DOPPIO_PORTABLE inline float PowerOfTwo(float exponent) {
#ifdef __CUDA_ARCH__
  float power = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
  return power;
#else
  return std::exp2(exponent);
#endif
}

}  // namespace caffe::kernels::cuda
