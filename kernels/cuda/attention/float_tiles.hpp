// How attention in float32 takes a head's matrices through shared memory, and multiplies them.
#pragma once

#include "kernels/cuda/attention/head_matrices.hpp"

namespace caffe::kernels::cuda {

constexpr int kStepRows = 16;
using StepSums = WarpSums<kStepRows>;

// The padding puts neighbouring rows into different banks.
template <int kRows>
struct Tile {
  static constexpr int kPitch = kTileColumns + 4;

  template <int kWidth>
  DOPPIO_IN_BLOCK Pack<float, kWidth> Read(int row, int column) const {
    return *reinterpret_cast<const Pack<float, kWidth>*>(at + row * kPitch + column);
  }
  DOPPIO_IN_BLOCK void Write(int row, int column, const Pack<float, 4>& values) {
    *reinterpret_cast<Pack<float, 4>*>(at + row * kPitch + column) = values;
  }

  // With zeros beyond the matrix. The whole block calls it.
  DOPPIO_IN_BLOCK void Load(const Block& block, const HeadMatrix<float>& x, int top, int left) {
    constexpr int kPacks = kTileColumns / 4;
    constexpr int kRowsAtOnce = kAttentionThreads / kPacks;
    const int row = block.thread / kPacks;
    const int column = block.thread % kPacks * 4;
    const int height = left + column < x.columns ? x.rows - top : 0;
    int64_t at = (top + row) * x.row_stride + (left + column) * x.column_stride;
    if (x.fills_packs) {
      DOPPIO_UNROLL
      for (int i = 0; i < kRows; i += kRowsAtOnce, at += kRowsAtOnce * x.row_stride) {
        using Four = Pack<float, 4>;
        Write(row + i, column,
              row + i < height ? *reinterpret_cast<const Four*>(x.first + at) : Four{});
      }
      return;
    }
    DOPPIO_NO_UNROLL
    for (int i = 0; i < kRows; i += kRowsAtOnce, at += kRowsAtOnce * x.row_stride) {
      Pack<float, 4> values;
      DOPPIO_UNROLL
      for (int lane = 0; lane < 4; ++lane) {
        const bool inside = row + i < height && left + column + lane < x.columns;
        values[lane] = inside ? x.first[at + lane * x.column_stride] : 0;
      }
      Write(row + i, column, values);
    }
  }

  alignas(16) float at[kRows * kPitch];
};

// sums += (the warp's rows of a) b^T.
template <int kRows, int kOthers>
DOPPIO_IN_BLOCK void AddDots(const Block& block, const Tile<kRows>& a, const Tile<kOthers>& b,
                             WarpSums<kOthers>& sums) {
  for (int k = 0; k < kTileColumns; k += 4) {
    DOPPIO_UNROLL
    for (int i = 0; i < sums.kCount; ++i) {
      const Pack<float, 4> left = a.template Read<4>(sums.Row(block, sums.Half(i)), k);
      const Pack<float, 4> right = b.template Read<4>(sums.Column(block, i), k);
      DOPPIO_UNROLL
      for (int lane = 0; lane < 4; ++lane) {
        sums[i] += left[lane] * right[lane];
      }
    }
  }
}

// sums += weights b.
template <int kRows>
DOPPIO_IN_BLOCK void AddWeighted(const Block& block, const WarpSums<kRows>& weights,
                                 const Tile<kRows>& b, WarpSums<kTileColumns>& sums) {
  for (int mask = 0; mask < 4; ++mask) {
    const WarpSums<kRows> theirs = block.ShuffleXor(weights, mask);
    const Block neighbour = {block.index, block.thread ^ mask};
    DOPPIO_UNROLL
    for (int k = 0; k < theirs.kCount; ++k) {
      DOPPIO_UNROLL
      for (int i = 2 * theirs.Half(k); i < sums.kCount; i += 4) {
        const Pack<float, 2> pair =
            b.template Read<2>(theirs.Column(neighbour, k), sums.Column(block, i));
        sums[i] += theirs[k] * pair[0];
        sums[i + 1] += theirs[k] * pair[1];
      }
    }
  }
}

// The tiles of two matrices with the same features: one of the block's own rows, one of a step's.
// The whole block calls each function.
struct TilePair {
  // Before the first step.
  DOPPIO_IN_BLOCK void Start(const Block& block, const HeadMatrix<float>& own, int top) {
    own_tile.Load(block, own, top, 0);
  }

  // The product of each of the block's rows with each of the step's.
  DOPPIO_IN_BLOCK StepSums Dots(const Block& block, const HeadMatrix<float>& own, int top,
                                const HeadMatrix<float>& other, int step) {
    StepSums dots = {};
    for (int left = 0; left < own.columns; left += kTileColumns) {
      block.Sync();
      if (own.columns > kTileColumns) {
        own_tile.Load(block, own, top, left);
      }
      step_tile.Load(block, other, step, left);
      block.Sync();
      AddDots(block, own_tile, step_tile, dots);
    }
    return dots;
  }

  // After Dots: adds the step's rows, from the feature `left`, times their weights.
  DOPPIO_IN_BLOCK void AddRows(const Block& block, const StepSums& weights,
                               const HeadMatrix<float>& other, int step, int left,
                               ResultSums& sums) {
    if (left >= other.columns) {
      return;
    }
    if (other.columns > kTileColumns) {
      block.Sync();
      step_tile.Load(block, other, step, left);
      block.Sync();
    }
    AddWeighted(block, weights, step_tile, sums);
  }

  Tile<kOwnRows> own_tile;
  Tile<kStepRows> step_tile;
};

}  // namespace caffe::kernels::cuda
