// The two products of attention in bfloat16. On Hopper the block's four warps take one together,
// while their threads go on; elsewhere each warp takes its own, at once.
#pragma once

#include "kernels/cuda/attention/narrow_tiles.hpp"

namespace caffe::kernels::cuda {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

// How Hopper names a tile from one of its elements on: groups of eight rows are 1,024 bytes apart,
// and are permuted within 128 bytes. It counts in 16 bytes.
DOPPIO_IN_BLOCK uint64_t Describe(const NarrowTile& tile, int element) {
  constexpr uint64_t kLayout = uint64_t{1} << 62 | uint64_t{64} << 32 | uint64_t{64} << 16;
  const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(tile.at));
  return kLayout | ((address & 0x3FFFF) / 16 + element / 8);
}

#define DOPPIO_FOUR(how, four) how(four[0]), how(four[1]), how(four[2]), how(four[3])
#define DOPPIO_SUMS(how, sums)                                                                  \
  DOPPIO_FOUR(how, sums.at[0]), DOPPIO_FOUR(how, sums.at[1]), DOPPIO_FOUR(how, sums.at[2]),     \
      DOPPIO_FOUR(how, sums.at[3]), DOPPIO_FOUR(how, sums.at[4]), DOPPIO_FOUR(how, sums.at[5]), \
      DOPPIO_FOUR(how, sums.at[6]), DOPPIO_FOUR(how, sums.at[7])
#define DOPPIO_PRODUCT                                                                \
  "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 "                             \
  "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, " \
  "%18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "

// Keeps the compiler from moving a use of the sums across this point.
DOPPIO_IN_BLOCK void Pin(ResultSums& sums) { asm volatile("" : DOPPIO_SUMS("+f", sums)::"memory"); }

// Starts the product of each of the block's rows with each of the step's.
template <int kTiles>
DOPPIO_IN_BLOCK void StartDots(const Block& /*block*/, const NarrowRows<kTiles>& own,
                               const NarrowRows<kTiles>& step, NarrowScores& dots) {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  DOPPIO_UNROLL
  for (int k = 0; k < kTiles * kTileColumns; k += 16) {
    const uint64_t a = Describe(own.From(k), k % kTileColumns);
    const uint64_t b = Describe(step.From(k), k % kTileColumns);
    if (k == 0) {
      asm volatile(DOPPIO_PRODUCT "%32, %33, 0, 1, 1, 0, 0;"
                   : DOPPIO_SUMS("=f", dots)
                   : "l"(a), "l"(b));
    } else {
      asm volatile(DOPPIO_PRODUCT "%32, %33, 1, 1, 1, 0, 0;"
                   : DOPPIO_SUMS("+f", dots)
                   : "l"(a), "l"(b));
    }
  }
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Starts to add the step's rows, times their weights.
DOPPIO_IN_BLOCK void StartAdding(const Block& /*block*/, RoundedScores weights,
                                 const NarrowTile& step, ResultSums& sums) {
  Pin(sums);
  DOPPIO_UNROLL
  for (Squares& left : weights.at) {
    asm volatile("" : DOPPIO_FOUR("+r", left.at)::"memory");
  }
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  DOPPIO_UNROLL
  for (int k = 0; k < kNarrowStep; k += 16) {
    asm volatile(DOPPIO_PRODUCT "{%32, %33, %34, %35}, %36, 1, 1, 1, 1;"
                 : DOPPIO_SUMS("+f", sums)
                 : DOPPIO_FOUR("r", weights.at[k / 16].at), "l"(Describe(step, k * kTileColumns)));
  }
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits for the products that were started, whose sums these are.
template <typename... Sums>
DOPPIO_IN_BLOCK void AwaitProducts(Sums&... sums) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  (Pin(sums), ...);
}

#undef DOPPIO_PRODUCT
#undef DOPPIO_SUMS
#undef DOPPIO_FOUR

#else

// The 16 x 16 elements from a row and a column of a tile.
template <bool kTransposed>
DOPPIO_IN_BLOCK Squares SquaresAt(const Block& block, const NarrowTile& tile, int row, int column) {
  return LoadSquares<kTransposed>(
      block, tile.Address(row + block.lane() % 16, column + block.lane() / 16 * 8));
}

template <int kTiles>
DOPPIO_IN_BLOCK void StartDots(const Block& block, const NarrowRows<kTiles>& own,
                               const NarrowRows<kTiles>& step, NarrowScores& dots) {
  dots = {};
  DOPPIO_UNROLL
  for (int k = 0; k < kTiles * kTileColumns; k += 16) {
    const Squares left =
        SquaresAt<false>(block, own.From(k), block.warp() * kWarpRows, k % kTileColumns);
    DOPPIO_UNROLL
    for (int n = 0; n < kNarrowStep; n += 16) {
      const Squares right = SquaresAt<false>(block, step.From(k), n, k % kTileColumns);
      MultiplySquares(block, left, right.at[0], right.at[2], dots.at[n / 8]);
      MultiplySquares(block, left, right.at[1], right.at[3], dots.at[n / 8 + 1]);
    }
  }
}

DOPPIO_IN_BLOCK void StartAdding(const Block& block, const RoundedScores& weights,
                                 const NarrowTile& step, ResultSums& sums) {
  DOPPIO_UNROLL
  for (int k = 0; k < kNarrowStep; k += 16) {
    DOPPIO_UNROLL
    for (int n = 0; n < kTileColumns; n += 16) {
      const Squares right = SquaresAt<true>(block, step, k, n);
      MultiplySquares(block, weights.at[k / 16], right.at[0], right.at[1], sums.at[n / 8]);
      MultiplySquares(block, weights.at[k / 16], right.at[2], right.at[3], sums.at[n / 8 + 1]);
    }
  }
}

template <typename... Sums>
DOPPIO_IN_BLOCK void AwaitProducts(Sums&... /*sums*/) {}

#endif

}  // namespace caffe::kernels::cuda
