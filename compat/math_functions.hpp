// Caffe's arithmetic on `n` elements in memory. Dtype is float or double, unless the function is
// defined here. The output may alias an input.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include <cblas.h>

#include "compat/gpu_math.hpp"

// NOLINTBEGIN(readability-identifier-naming): Caffe's names.
namespace caffe {

// c = alpha a b + beta c, in row-major order. After any transposing, a is (m, k) and b is (k, n).
template <typename Dtype>
void caffe_cpu_gemm(CBLAS_TRANSPOSE transpose_a, CBLAS_TRANSPOSE transpose_b, int m, int n, int k,
                    Dtype alpha, const Dtype* a, const Dtype* b, Dtype beta, Dtype* c);
// y = alpha a x + beta y. Before any transposing, a is (m, n).
template <typename Dtype>
void caffe_cpu_gemv(CBLAS_TRANSPOSE transpose_a, int m, int n, Dtype alpha, const Dtype* a,
                    const Dtype* x, Dtype beta, Dtype* y);

// y += alpha x.
template <typename Dtype>
void caffe_axpy(int n, Dtype alpha, const Dtype* x, Dtype* y);
// y = alpha x + beta y.
template <typename Dtype>
void caffe_cpu_axpby(int n, Dtype alpha, const Dtype* x, Dtype beta, Dtype* y);
// y = alpha x.
template <typename Dtype>
void caffe_cpu_scale(int n, Dtype alpha, const Dtype* x, Dtype* y);
// x *= alpha. With an alpha of 0 the result is 0, whatever x held.
template <typename Dtype>
void caffe_scal(int n, Dtype alpha, Dtype* x);
// y += alpha.
template <typename Dtype>
void caffe_add_scalar(int n, Dtype alpha, Dtype* y);

template <typename Dtype>
void caffe_add(int n, const Dtype* a, const Dtype* b, Dtype* y);
template <typename Dtype>
void caffe_sub(int n, const Dtype* a, const Dtype* b, Dtype* y);
template <typename Dtype>
void caffe_mul(int n, const Dtype* a, const Dtype* b, Dtype* y);
template <typename Dtype>
void caffe_div(int n, const Dtype* a, const Dtype* b, Dtype* y);
template <typename Dtype>
void caffe_powx(int n, const Dtype* x, Dtype exponent, Dtype* y);
template <typename Dtype>
void caffe_sqr(int n, const Dtype* x, Dtype* y);
template <typename Dtype>
void caffe_sqrt(int n, const Dtype* x, Dtype* y);
template <typename Dtype>
void caffe_exp(int n, const Dtype* x, Dtype* y);
template <typename Dtype>
void caffe_log(int n, const Dtype* x, Dtype* y);
template <typename Dtype>
void caffe_abs(int n, const Dtype* x, Dtype* y);

template <typename Dtype>
Dtype caffe_cpu_strided_dot(int n, const Dtype* x, int x_stride, const Dtype* y, int y_stride);
template <typename Dtype>
Dtype caffe_cpu_dot(int n, const Dtype* x, const Dtype* y) {
  return caffe_cpu_strided_dot(n, x, 1, y, 1);
}
// The sum of the magnitudes.
template <typename Dtype>
Dtype caffe_cpu_asum(int n, const Dtype* x);

// Either pointer may be on a GPU.
template <typename Dtype>
void caffe_copy(int n, const Dtype* x, Dtype* y) {
  caffe_gpu_memcpy(std::max(n, 0) * sizeof(Dtype), x, y);
}

template <typename Dtype>
void caffe_set(int n, Dtype value, Dtype* y) {
  std::fill_n(y, n, value);
}

inline void caffe_memset(size_t bytes, int value, void* y) { std::memset(y, value, bytes); }

// -1, 0 or 1.
template <typename Dtype>
int8_t caffe_sign(Dtype x) {
  return x > 0 ? 1 : x < 0 ? -1 : 0;
}

template <typename Dtype>
void caffe_cpu_sign(int n, const Dtype* x, Dtype* y) {
  std::transform(x, x + n, y, caffe_sign<Dtype>);
}

template <typename Dtype>
void caffe_cpu_sgnbit(int n, const Dtype* x, Dtype* y) {
  std::transform(x, x + n, y, [](Dtype value) { return std::signbit(value) ? 1 : 0; });
}

template <typename Dtype>
void caffe_cpu_fabs(int n, const Dtype* x, Dtype* y) {
  caffe_abs(n, x, y);
}

}  // namespace caffe
// NOLINTEND(readability-identifier-naming)
