// The instructions by which a warp multiplies matrices of bfloat16, from compute capability 8.0.
//
// A register holds two neighbours in a row, the first in its lower half. Of an 8 x 8 square, lane l
// has those in row l / 4, from column 2 (l % 4). The host follows the same layout.
#pragma once

#include "kernels/cuda/blocks/block.hpp"
#include "kernels/cuda/stored.hpp"

namespace caffe::kernels::cuda {

// A 16 x 16 matrix, as four squares: upper left, lower left, upper right and lower right.
struct Squares {
  uint32_t at[4];
};

#ifdef __CUDACC__

// Earlier GPUs are never asked for these.
#if __CUDA_ARCH__ >= 800
#define DOPPIO_TENSOR_CORE_ASM(...) asm volatile(__VA_ARGS__)
#else
#define DOPPIO_TENSOR_CORE_ASM(...) __trap()
#endif

// Each lane names one row of 16 bytes in shared memory: lanes 8 i to 8 i + 7 those of square i.
// kTransposed transposes each square in its place.
template <bool kTransposed>
DOPPIO_IN_BLOCK Squares LoadSquares(const Block& /*block*/, const uint16_t* own_row) {
  const auto row = static_cast<uint32_t>(__cvta_generic_to_shared(own_row));
  Squares x;
  if constexpr (kTransposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x.at[0]), "=r"(x.at[1]), "=r"(x.at[2]), "=r"(x.at[3])
                 : "r"(row)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x.at[0]), "=r"(x.at[1]), "=r"(x.at[2]), "=r"(x.at[3])
                 : "r"(row)
                 : "memory");
  }
  return x;
}

// c += a b^T, where b is 8 x 16, in two squares. c is 16 x 8: a lane has its two floats of the
// upper square, and then those of the lower.
DOPPIO_IN_BLOCK void MultiplySquares(const Block& /*block*/, const Squares& a, uint32_t b_left,
                                     uint32_t b_right, float (&c)[4]) {
  DOPPIO_TENSOR_CORE_ASM(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "r"(b_left), "r"(b_right));
}

#else

template <bool kTransposed>
Squares LoadSquares(const Block& block, const uint16_t* own_row) {
  const char* const offers = Fibers::Exchange(&own_row, sizeof(own_row));
  const auto element = [&](int square, int row, int column) -> uint32_t {
    const uint16_t* first = nullptr;
    const int lane = square * 8 + (kTransposed ? column : row);
    std::memcpy(&first, offers + lane * Fibers::kOfferBytes, sizeof(first));
    return first[kTransposed ? row : column];
  };
  Squares x;
  for (int i = 0; i < 4; ++i) {
    const int row = block.lane() / 4;
    const int column = block.lane() % 4 * 2;
    x.at[i] = element(i, row, column) | element(i, row, column + 1) << 16;
  }
  return x;
}

inline void MultiplySquares(const Block& block, const Squares& a, uint32_t b_left, uint32_t b_right,
                            float (&c)[4]) {
  // A lane's four elements of a row of the upper half of a, of the lower half, and of b.
  float own[3][4];
  const uint32_t pairs[3][2] = {{a.at[0], a.at[2]}, {a.at[1], a.at[3]}, {b_left, b_right}};
  for (int i = 0; i < 12; ++i) {
    own[i / 4][i % 4] = Widen(BFloat16::FromBits(pairs[i / 4][i % 4 / 2] >> i % 2 * 16));
  }
  const char* const offers = Fibers::Exchange(own, sizeof(own));
  for (int i = 0; i < 4; ++i) {
    for (int quarter = 0; quarter < 4; ++quarter) {
      const int has_row = block.lane() / 4 * 4 + quarter;
      const int has_column = (block.lane() % 4 * 2 + i % 2) * 4 + quarter;
      float row[4];
      float column[4];
      std::memcpy(row, offers + has_row * Fibers::kOfferBytes + i / 2 * sizeof(row), sizeof(row));
      std::memcpy(column, offers + has_column * Fibers::kOfferBytes + 2 * sizeof(row), sizeof(row));
      c[i] += row[0] * column[0] + row[1] * column[1] + row[2] * column[2] + row[3] * column[3];
    }
  }
}

#endif

}  // namespace caffe::kernels::cuda
