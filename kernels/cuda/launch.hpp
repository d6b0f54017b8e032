// How the kernels of this folder are written.
//
// Most are a function of one index, which ForEach gives to one thread each. Threads share nothing
// and never add to one place, so results do not depend on their order, and a plain loop on the host
// gives the same ones. That is what this file becomes without nvcc. block.hpp has the other kind.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "base/check.hpp"
#include "base/portable.hpp"
#include "kernels/classification.hpp"
#include "kernels/cuda/gpu.hpp"
#include "kernels/kernel.hpp"

// Marks a lambda that a GPU's threads call. nvcc allows none inside a generic lambda.
#ifdef __CUDACC__
#define DOPPIO_ON_GPU __device__
#else
#define DOPPIO_ON_GPU
#endif

namespace caffe::kernels::cuda {

#ifdef __CUDACC__

// From compute capability 9.0, a kernel is set up while the one before it ends. So each kernel
// starts with this call.
__device__ __forceinline__ void AwaitEarlierKernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// A failure shows as CUDA's last error.
template <typename... Parameters, typename... Arguments>
void StartKernel(void (*kernel)(Parameters...), void* stream, int64_t blocks, int threads,
                 size_t shared_bytes, const Arguments&... arguments) {
  int device = 0;
  int generation = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&generation, cudaDevAttrComputeCapabilityMajor, device);
  cudaLaunchAttribute overlap = {};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t launch = {dim3(blocks), dim3(threads),
                                     shared_bytes, static_cast<cudaStream_t>(stream),
                                     &overlap,     generation >= 9 ? 1U : 0U};
  cudaLaunchKernelEx(&launch, kernel, arguments...);
}

template <typename Body>
__global__ void Threads(int64_t count, const __grid_constant__ Body body) {
  AwaitEarlierKernels();
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < count) {
    body(i);
  }
}

template <typename Body>
void StartThreads(void* stream, int64_t count, const Body& body) {
  constexpr int kBlock = 256;
  StartKernel(Threads<Body>, stream, (count + kBlock - 1) / kBlock, kBlock, 0, count, body);
}

#else

// Backward, so that a kernel which depends on the order fails its tests.
template <typename Body>
void StartThreads(void* /*stream*/, int64_t count, const Body& body) {
  for (int64_t i = count - 1; i >= 0; --i) {
    body(i);
  }
}

#endif

// Queues body(i) for each i in [0, count).
template <typename Body>
void ForEach(const Context& context, int64_t count, const Body& body) {
  if (count > 0) {
    GpuOf(context).Launch([count, body](void* stream) { StartThreads(stream, count, body); });
  }
}

// The first element of a tensor on the context's GPU, or null for an undefined one.
template <typename T>
T* Elements(const Context& context, const Tensor& x) {
  return x.defined() ? x.data_on<T>(context.device()) : nullptr;
}

// Adjacent elements that a thread loads or stores at once. Kernels that are bound by memory reach
// its full rate only with 16 bytes a thread.
template <typename T, int kWidth>
struct alignas(sizeof(T) * kWidth) Pack {
  DOPPIO_PORTABLE T& operator[](int lane) { return lanes[lane]; }
  DOPPIO_PORTABLE T operator[](int lane) const { return lanes[lane]; }

  T lanes[kWidth];
};

// Only float is worth the code.
template <typename T>
constexpr int kWidest = sizeof(T) == sizeof(float) ? 4 : 1;

template <typename T, int kWidth>
Pack<T, kWidth>* Packs(const Context& context, const Tensor& x) {
  return reinterpret_cast<Pack<T, kWidth>*>(Elements<T>(context, x));
}

// Whether runs of `length` elements, from the start of each tensor, are whole packs.
template <typename T>
bool FillsPacks(int64_t length, std::initializer_list<const Tensor*> tensors) {
  return length % kWidest<T> == 0 && std::all_of(tensors.begin(), tensors.end(), [](auto* x) {
           return reinterpret_cast<uintptr_t>(x->raw_data()) % sizeof(Pack<T, kWidest<T>>) == 0;
         });
}

// The element type that a kernel's arguments ask for: that of the first which has one.
template <typename... Rest>
ElementType TypeAmong(const Tensor& first, const Rest&... /*rest*/) {
  return first.type();
}
template <typename... Rest>
ElementType TypeAmong(const std::vector<Tensor>& first, const Rest&... /*rest*/) {
  return first.at(0).type();
}
template <typename... Rest>
ElementType TypeAmong(const Labels& first, const Rest&... /*rest*/) {
  return first.values.type();
}
template <typename... Rest>
ElementType TypeAmong(ElementType first, const Rest&... /*rest*/) {
  return first;
}
template <typename Other, typename... Rest>
ElementType TypeAmong(const Other& /*first*/, const Rest&... rest) {
  return TypeAmong(rest...);
}

template <auto kForFloat, auto kForDouble, typename Result, typename... Args>
Result ForItsType(const Context& context, Args... args) {
  return (TypeAmong(args...) == ElementType::kFloat64 ? kForDouble : kForFloat)(context, args...);
}

template <auto kForFloat, auto kForDouble, typename Result, typename... Args>
bool ImplementForReals(Kernel<Result(const Context&, Args...)>& kernel) {
  return kernel.template Implement<Backend::kCuda>(
      &ForItsType<kForFloat, kForDouble, Result, Args...>);
}

}  // namespace caffe::kernels::cuda

// In namespace caffe::kernels::cuda: puts the function template `name`, for float and double,
// behind the kernel of that name.
#define DOPPIO_CUDA_KERNEL(name) \
  const bool k##name##IsOnGpu = ImplementForReals<&name<float>, &name<double>>(kernels::name)

// The same for a kernel whose reference only calls other kernels.
#define DOPPIO_CUDA_BY_REFERENCE(name) \
  const bool k##name##IsOnGpu = kernels::name.ImplementByReference<Backend::kCuda>()
