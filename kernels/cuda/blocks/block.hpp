// Kernels whose threads cooperate, in blocks that share memory.
//
// ForEachBlock runs one function on every thread of every block. All threads of a block must reach
// each Sync, and all lanes of a warp each shuffle, so a thread with no work goes through the
// motions and does not return early. Blocks share nothing, and run in any order. Without nvcc, the
// threads are fibers.
#pragma once

#include <cstring>
#include <type_traits>

#include "kernels/cuda/blocks/fibers.hpp"
#include "kernels/cuda/launch.hpp"

#ifdef __CUDACC__
// Marks a function that only a GPU's threads call. It is inlined, to keep arrays in registers.
#define DOPPIO_IN_BLOCK __device__ __forceinline__
// Before a loop that indexes an array which should be in registers.
#define DOPPIO_UNROLL _Pragma("unroll")
// Before a loop that seldom runs, and whose copies would take registers from the rest.
#define DOPPIO_NO_UNROLL _Pragma("unroll 1")
#else
#define DOPPIO_IN_BLOCK inline
#define DOPPIO_NO_UNROLL
#define DOPPIO_UNROLL
#endif

namespace caffe::kernels::cuda {

// A thread's view of its block.
struct Block {
  DOPPIO_IN_BLOCK int lane() const { return thread % kWarp; }
  DOPPIO_IN_BLOCK int warp() const { return thread / kWarp; }

  // Waits for the block's threads. What any has written before, all can read afterwards.
  DOPPIO_IN_BLOCK void Sync() const {
#ifdef __CUDACC__
    __syncthreads();
#else
    Fibers::Barrier();
#endif
  }

  // The value of the lane whose number is this one's xor `mask`. It orders no access to memory.
  template <typename V>
  DOPPIO_IN_BLOCK V ShuffleXor(const V& own, int mask) const {
    static_assert(sizeof(V) % sizeof(int) == 0 && sizeof(V) <= Fibers::kOfferBytes);
    V value = own;
#ifdef __CUDACC__
    int words[sizeof(V) / sizeof(int)];
    memcpy(words, &value, sizeof(V));
    DOPPIO_UNROLL
    for (int& word : words) {
      word = __shfl_xor_sync(~0U, word, mask);
    }
    memcpy(&value, words, sizeof(V));
#else
    const char* const offers = Fibers::Exchange(&value, sizeof(V));
    std::memcpy(&value, offers + (lane() ^ mask) * Fibers::kOfferBytes, sizeof(V));
#endif
    return value;
  }

  int64_t index;  // Of the block.
  int thread;     // Within it.
};

// For a kernel that needs no shared memory.
struct NothingShared {};

#ifdef __CUDACC__

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool kIsHopper = true;
#else
constexpr bool kIsHopper = false;
#endif

template <int kThreads, typename Shared, int kAtOnce, typename Body>
__global__ void __launch_bounds__(kThreads, kIsHopper ? kAtOnce : 1)
    Blocks(const __grid_constant__ Body body) {
  extern __shared__ __align__(1024) char shared[];
  AwaitEarlierKernels();
  body(Block{blockIdx.x, static_cast<int>(threadIdx.x)}, *reinterpret_cast<Shared*>(shared));
}

template <int kThreads, typename Shared, int kAtOnce, typename Body>
void StartBlocks(void* stream, int64_t count, const Body& body) {
  const auto kernel = Blocks<kThreads, Shared, kAtOnce, Body>;
  if constexpr (sizeof(Shared) > 48 << 10) {
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared));
  }
  StartKernel(kernel, stream, count, kThreads, std::is_empty_v<Shared> ? 0 : sizeof(Shared), body);
}

#else

// Shared memory starts as NaN.
template <int kThreads, typename Shared, int kAtOnce, typename Body>
void StartBlocks(void* /*stream*/, int64_t count, const Body& body) {
  Shared shared;
  for (int64_t i = count - 1; i >= 0; --i) {
    std::memset(&shared, 0xFF, sizeof(shared));
    Fibers::Run(kThreads, (i % 2 == 0) != Fibers::reversed, [&](int thread) {
      body(Block{i, thread}, shared);
    });
  }
}

#endif

// Queues body(const Block&, Shared&) for each of kThreads threads in each of `count` blocks. On
// Hopper, a thread gets few enough registers for a multiprocessor to hold kAtOnce blocks.
template <int kThreads, typename Shared, int kAtOnce = 1, typename Body>
void ForEachBlock(const Context& context, int64_t count, const Body& body) {
  static_assert(kThreads % kWarp == 0 && kThreads <= 1024);
  // Compute capability 7.5 has only 64 KiB, but never runs the kernels for bfloat16.
  static_assert(std::is_trivial_v<Shared> && sizeof(Shared) <= 99 << 10);
  DOPPIO_REQUIRE(count <= INT32_MAX, "a GPU cannot launch {} blocks.", count);
  if (count > 0) {
    GpuOf(context).Launch([count, body](void* stream) {
      StartBlocks<kThreads, Shared, kAtOnce>(stream, count, body);
    });
  }
}

// How many pieces of `size` cover `count`.
template <typename Integer>
DOPPIO_PORTABLE constexpr Integer PiecesOf(Integer count, int64_t size) {
  return (count + size - 1) / size;
}

}  // namespace caffe::kernels::cuda
