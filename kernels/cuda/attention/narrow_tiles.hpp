// How attention in bfloat16 holds a head's matrices: in shared memory, where the next step's rows
// arrive while the block works on this step's.
#pragma once

#include "kernels/cuda/attention/head_matrices.hpp"
#include "kernels/cuda/attention/tensor_core.hpp"

namespace caffe::kernels::cuda {

constexpr int kNarrowStep = 64;
using NarrowScores = WarpSums<kNarrowStep>;

// Starts to copy 16 bytes into shared memory, or to write zeros there.
DOPPIO_IN_BLOCK void StartCopy(const void* from, bool or_zeros, void* to) {
#ifdef __CUDACC__
  DOPPIO_TENSOR_CORE_ASM("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                             static_cast<uint32_t>(__cvta_generic_to_shared(to))),
                         "l"(from), "r"(or_zeros ? 0 : 16)
                         : "memory");
#else
  or_zeros ? std::memset(to, 0, 16) : std::memcpy(to, from, 16);
#endif
}

// Waits for the block's copies. The whole block calls it.
DOPPIO_IN_BLOCK void AwaitCopies(const Block& block) {
#ifdef __CUDACC__
  DOPPIO_TENSOR_CORE_ASM("cp.async.wait_all;" ::: "memory");
#endif
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
  block.Sync();
}

// kNarrowStep rows of kTileColumns features. The eight pieces of a row are permuted by the row's
// number, which spreads a column over all banks, and is the order that Hopper's tensor cores read.
struct alignas(1024) NarrowTile {
  DOPPIO_IN_BLOCK const uint16_t* Address(int row, int column) const {
    return at + row * kTileColumns + (column ^ row % 8 * 8);
  }

  // With zeros beyond the matrix. The whole block calls it.
  DOPPIO_IN_BLOCK void StartLoading(const Block& block, const HeadMatrix<BFloat16>& x, int top,
                                    int left) {
    constexpr int kRowsAtOnce = kAttentionThreads / 8;
    const int row = block.thread / 8;
    const int column = block.thread % 8 * 8;
    const BFloat16* from = x.first + (top + row) * x.row_stride + left + column;
    uint16_t* const to = at + (Address(row, column) - at);
    if (top + kNarrowStep <= x.rows && left + kTileColumns <= x.columns) {
      DOPPIO_UNROLL
      for (int i = 0; i < kNarrowStep; i += kRowsAtOnce, from += kRowsAtOnce * x.row_stride) {
        StartCopy(from, /*or_zeros=*/false, to + i * kTileColumns);
      }
      return;
    }
    const int height = left + column < x.columns ? x.rows - top - row : 0;
    DOPPIO_NO_UNROLL
    for (int i = 0; i < kNarrowStep; i += kRowsAtOnce, from += kRowsAtOnce * x.row_stride) {
      StartCopy(i < height ? from : x.first, i >= height, to + i * kTileColumns);
    }
  }

  uint16_t at[kNarrowStep * kTileColumns];
};

// kNarrowStep rows of a head that is at most kTiles tiles wide.
template <int kTiles>
struct NarrowRows {
  DOPPIO_IN_BLOCK void StartLoading(const Block& block, const HeadMatrix<BFloat16>& x, int top) {
    DOPPIO_UNROLL
    for (int i = 0; i < kTiles; ++i) {
      tiles[i].StartLoading(block, x, top, i * kTileColumns);
    }
  }
  DOPPIO_IN_BLOCK const NarrowTile& From(int left) const {
    return tiles[kTiles == 1 ? 0 : left / kTileColumns];
  }

  NarrowTile tiles[kTiles];
};

// A lane's part of its warp's scores, or their like, as the left factor of a product.
struct RoundedScores {
  DOPPIO_IN_BLOCK explicit RoundedScores(const NarrowScores& scores) {
    DOPPIO_UNROLL
    for (int i = 0; i < scores.kCount; i += 2) {
      at[i / 8].at[i / 2 % 4] = RoundPair(scores[i], scores[i + 1]);
    }
  }

  Squares at[kNarrowStep / 16];
};

}  // namespace caffe::kernels::cuda
