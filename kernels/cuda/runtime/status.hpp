// Turning what CUDA's calls return into errors.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include "base/check.hpp"

namespace caffe::kernels::cuda {

inline void RequireSuccess(cudaError_t status, const char* call) {
  if (status != cudaSuccess) {
    cudaGetLastError();  // Or the next launch would report it again.
    Fail("the GPU failed: {} ({}, from {}).", cudaGetErrorString(status), cudaGetErrorName(status),
         call);
  }
}

inline void RequireSuccess(cublasStatus_t status, const char* call) {
  DOPPIO_REQUIRE(status == CUBLAS_STATUS_SUCCESS, "cuBLAS failed: {} (from {}).",
                 cublasGetStatusString(status), call);
}

}  // namespace caffe::kernels::cuda

// Calls `function`, and throws unless it succeeds.
#define DOPPIO_CUDA(function, ...) RequireSuccess(function(__VA_ARGS__), #function)
