// The innermost loops of every matrix product and dense convolution, on blocks that fit a cache.
#pragma once

#include <cstdint>

#include "kernels/cpu/finish.hpp"

namespace caffe::kernels::cpu {

constexpr int64_t kLineFloats = 16;  // Of a cache line.
// The greatest depth of a block.
constexpr int64_t kMostDepth = 256;
// The innermost loop takes this much depth at a turn, and fetches two upcoming lines.
constexpr int64_t kDepthUnit = 4;
constexpr int64_t kMostFetches = 2 * kMostDepth / kDepthUnit;

// The rows and the columns of a tile, whose sums are in registers at once.
extern int64_t (*const TileRows)();
extern int64_t (*const PanelWidth)();

// What each 32-bit word of the two factors holds. Everything but the multiplication itself moves
// words as if they were floats, so narrow numbers need no loops of their own. Results are floats.
enum class Words {
  kFloats,
  kBfloat16Pairs,  // Two neighbours in depth.
  kByteQuads,      // Four: unsigned in `a`, and signed in `b`.
};

// A matrix whose element (i, j) is data[row_offsets[i] + column_offsets[j]].
struct Gathered {
  const float* data;
  const int64_t* row_offsets;
  int64_t rows;
  const int64_t* column_offsets;
  int64_t columns;
};

// Copies `matrix` as (panels, rows, PanelWidth()). Its last column fills up its last vector.
extern void (*const PackPanels)(const Gathered& matrix, float* panels);

// Part of a packed matrix: column j's panel starts at data + j * depth.
struct PackedPanels {
  const float* data;
  int64_t depth;
};

// The cache lines that the next block reads. They are fetched one by one, amid the arithmetic.
struct UpcomingLines {
  const float* data = nullptr;
  const int64_t* offsets = nullptr;  // It goes on, with any numbers, for kMostFetches past `count`.
  int64_t count = 0;
};

// sums(i, j) = a(i, :) . b(:, j), at sums[sum_offsets[i] + j].
struct BlockProduct {
  Gathered a;
  PackedPanels b;
  int64_t columns;
  float* sums;
  const int64_t* sum_offsets;
  bool accumulate = false;  // Adds what `sums` holds.
  // If there is one, the results go through it and not to `sums`, with row i at finish_offsets[i].
  const Finish* finish = nullptr;
  const int64_t* finish_offsets = nullptr;
  enum Source {
    kCached,      // `a` is in a near cache.
    kRows,        // Its rows are fetched a tile ahead.
    kTransposed,  // Its rows are neighbours and its columns far apart, so it is copied first.
  } source = kCached;
  UpcomingLines upcoming = {};
  Words words = Words::kFloats;
  bool fetches_results = true;
};
extern void (*const MultiplyBlock)(const BlockProduct& block);

}  // namespace caffe::kernels::cpu
