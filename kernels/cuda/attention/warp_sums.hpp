// The sums of a warp's products, in its registers. They are float, and are spread over the lanes as
// tensor cores leave them.
#pragma once

#include "kernels/cuda/blocks/block.hpp"

namespace caffe::kernels::cuda {

constexpr int kWarpRows = 16;

// A block owns kOwnRows queries, or keys, and goes through the others a step at a time. It sums
// kTileColumns features of its result; wider heads take several blocks, which each find the scores.
constexpr int kOwnRows = 64;
constexpr int kTileColumns = 64;
constexpr int kAttentionThreads = kOwnRows / kWarpRows * kWarp;

// A lane's part of a matrix of kWarpRows x kColumns. It has elements of two rows, one in each half,
// and shares those rows with the three lanes beside it.
template <int kColumns>
struct WarpSums {
  static constexpr int kCount = kColumns / 2;

  DOPPIO_IN_BLOCK static int Half(int i) { return i / 2 % 2; }
  // Counted through the block, whose warps' matrices lie one below the other.
  DOPPIO_IN_BLOCK static int Row(const Block& block, int half) {
    return block.warp() * kWarpRows + half * 8 + block.lane() / 4;
  }
  DOPPIO_IN_BLOCK static int Column(const Block& block, int i) {
    return i / 4 * 8 + block.lane() % 4 * 2 + i % 2;
  }
  DOPPIO_IN_BLOCK float& operator[](int i) { return at[i / 4][i % 4]; }
  DOPPIO_IN_BLOCK float operator[](int i) const { return at[i / 4][i % 4]; }

  DOPPIO_IN_BLOCK void ScaleRows(const float (&factors)[2]) {
    DOPPIO_UNROLL
    for (int i = 0; i < kCount; ++i) {
      (*this)[i] *= factors[Half(i)];
    }
  }

  float at[kColumns / 8][4];
};

using ResultSums = WarpSums<kTileColumns>;

// Joins the values of the four lanes that share a row.
template <typename How>
DOPPIO_IN_BLOCK float JoinRow(const Block& block, float value) {
  value = How::Join(value, block.ShuffleXor(value, 1));
  return How::Join(value, block.ShuffleXor(value, 2));
}

}  // namespace caffe::kernels::cuda
