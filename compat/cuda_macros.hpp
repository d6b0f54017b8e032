// Caffe's macros for code that calls CUDA itself. The checks throw, where Caffe's abort.
#pragma once

#include <string>

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime.h>

#include "base/error.hpp"

#define CUDA_CHECK(call) ::caffe::RequireCudaSuccess((call), #call)
#define CUBLAS_CHECK(call) ::caffe::RequireCudaSuccess((call), #call)
#define CUDA_POST_KERNEL_CHECK CUDA_CHECK(cudaGetLastError())

// In a kernel: runs its body for this thread's share of [0, count).
#define CUDA_KERNEL_LOOP(index, count)                                     \
  for (int index = threadIdx.x + blockDim.x * blockIdx.x; index < (count); \
       index += gridDim.x * blockDim.x)

// In a layer's CUDA source: compiles its passes for float and double.
#define DOPPIO_GPU_FORWARD_FOR(Class, T) \
  template void Class<T>::Forward_gpu(const ::caffe::Blobs<T>&, const ::caffe::Blobs<T>&)
#define DOPPIO_GPU_BACKWARD_FOR(Class, T)                                                  \
  template void Class<T>::Backward_gpu(const ::caffe::Blobs<T>&, const std::vector<bool>&, \
                                       const ::caffe::Blobs<T>&)
#define INSTANTIATE_LAYER_GPU_FORWARD(Class) \
  DOPPIO_GPU_FORWARD_FOR(Class, float);      \
  DOPPIO_GPU_FORWARD_FOR(Class, double)
#define INSTANTIATE_LAYER_GPU_BACKWARD(Class) \
  DOPPIO_GPU_BACKWARD_FOR(Class, float);      \
  DOPPIO_GPU_BACKWARD_FOR(Class, double)
#define INSTANTIATE_LAYER_GPU_FUNCS(Class) \
  INSTANTIATE_LAYER_GPU_FORWARD(Class);    \
  INSTANTIATE_LAYER_GPU_BACKWARD(Class)

// NOLINTBEGIN(readability-identifier-naming): Caffe's names.
namespace caffe {

const int CAFFE_CUDA_NUM_THREADS = 512;

// The blocks that give each of `count` elements a thread.
inline int CAFFE_GET_BLOCKS(int count) {
  return count / CAFFE_CUDA_NUM_THREADS + (count % CAFFE_CUDA_NUM_THREADS != 0 ? 1 : 0);
}

inline const char* cublasGetErrorString(cublasStatus_t status) {
  return cublasGetStatusName(status);
}

inline void RequireCudaSuccess(cudaError_t status, const char* call) {
  if (status != cudaSuccess) {
    throw Error(std::string(call) + " failed: " + cudaGetErrorString(status) + ".");
  }
}

inline void RequireCudaSuccess(cublasStatus_t status, const char* call) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw Error(std::string(call) + " failed: " + cublasGetErrorString(status) + ".");
  }
}

#ifdef __CUDACC__
// Returns the previous value of `*sum`.
template <typename Dtype>
__device__ Dtype caffe_gpu_atomic_add(Dtype term, Dtype* sum) {
  return atomicAdd(sum, term);
}
#endif

}  // namespace caffe
// NOLINTEND(readability-identifier-naming)
