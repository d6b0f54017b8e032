// Caffe's arithmetic on `n` elements in the memory of the calling thread's GPU. Each means what its
// namesake in math_functions.hpp does, and throws where there is no GPU. Functions that return a
// number to the host wait for the GPU; the others are only queued.
#pragma once

#include <cstddef>

#include <cblas.h>

// NOLINTBEGIN(readability-identifier-naming): Caffe's names.
namespace caffe {

// Each pointer may be on the host or on that GPU.
void caffe_gpu_memcpy(size_t bytes, const void* x, void* y);
void caffe_gpu_memset(size_t bytes, int value, void* y);

template <typename Dtype>
void caffe_gpu_gemm(CBLAS_TRANSPOSE transpose_a, CBLAS_TRANSPOSE transpose_b, int m, int n, int k,
                    Dtype alpha, const Dtype* a, const Dtype* b, Dtype beta, Dtype* c);
template <typename Dtype>
void caffe_gpu_gemv(CBLAS_TRANSPOSE transpose_a, int m, int n, Dtype alpha, const Dtype* a,
                    const Dtype* x, Dtype beta, Dtype* y);

template <typename Dtype>
void caffe_gpu_axpy(int n, Dtype alpha, const Dtype* x, Dtype* y);
template <typename Dtype>
void caffe_gpu_axpby(int n, Dtype alpha, const Dtype* x, Dtype beta, Dtype* y);
template <typename Dtype>
void caffe_gpu_scale(int n, Dtype alpha, const Dtype* x, Dtype* y);
template <typename Dtype>
void caffe_gpu_scal(int n, Dtype alpha, Dtype* x);
template <typename Dtype>
void caffe_gpu_add_scalar(int n, Dtype alpha, Dtype* y);
// Also for int.
template <typename Dtype>
void caffe_gpu_set(int n, Dtype value, Dtype* y);

template <typename Dtype>
void caffe_gpu_add(int n, const Dtype* a, const Dtype* b, Dtype* y);
template <typename Dtype>
void caffe_gpu_sub(int n, const Dtype* a, const Dtype* b, Dtype* y);
template <typename Dtype>
void caffe_gpu_mul(int n, const Dtype* a, const Dtype* b, Dtype* y);
template <typename Dtype>
void caffe_gpu_div(int n, const Dtype* a, const Dtype* b, Dtype* y);
template <typename Dtype>
void caffe_gpu_powx(int n, const Dtype* x, Dtype exponent, Dtype* y);
template <typename Dtype>
void caffe_gpu_sqrt(int n, const Dtype* x, Dtype* y);
template <typename Dtype>
void caffe_gpu_exp(int n, const Dtype* x, Dtype* y);
template <typename Dtype>
void caffe_gpu_log(int n, const Dtype* x, Dtype* y);
template <typename Dtype>
void caffe_gpu_abs(int n, const Dtype* x, Dtype* y);
template <typename Dtype>
void caffe_gpu_fabs(int n, const Dtype* x, Dtype* y) {
  caffe_gpu_abs(n, x, y);
}
template <typename Dtype>
void caffe_gpu_sign(int n, const Dtype* x, Dtype* y);
template <typename Dtype>
void caffe_gpu_sgnbit(int n, const Dtype* x, Dtype* y);

// `result` is on the host.
template <typename Dtype>
void caffe_gpu_dot(int n, const Dtype* x, const Dtype* y, Dtype* result);
template <typename Dtype>
void caffe_gpu_asum(int n, const Dtype* x, Dtype* result);

// These draw from the calling thread's stream. The first is uniform over all unsigned values.
void caffe_gpu_rng_uniform(int n, unsigned* y);
template <typename Dtype>
void caffe_gpu_rng_uniform(int n, Dtype low, Dtype high, Dtype* y);
template <typename Dtype>
void caffe_gpu_rng_gaussian(int n, Dtype mean, Dtype deviation, Dtype* y);

}  // namespace caffe
// NOLINTEND(readability-identifier-naming)
