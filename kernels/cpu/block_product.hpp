// The innermost loops of every matrix product and dense convolution, on blocks that fit a cache.
#pragma once

#include <cstdint>

#include "kernels/cpu/finish.hpp"

namespace caffe::kernels::cpu {

// The rows of a product whose sums are in registers at once.
constexpr int64_t kTileRows = 6;
constexpr int64_t kLineFloats = 16;  // Of a cache line.
// The greatest depth of a block.
constexpr int64_t kMostDepth = 256;
// A tile fetches one upcoming line for this many steps of depth.
constexpr int64_t kDepthPerFetch = 8;
constexpr int64_t kMostFetches = kMostDepth / kDepthPerFetch;

// The columns of a product whose sums are in registers at once.
extern int64_t (*const PanelWidth)();

// What each 32-bit word of the two factors holds. Everything but the multiplication itself moves
// words as if they were floats, so narrow numbers need no loops of their own. Results are floats.
enum class Words {
  kFloats,
  kBfloat16Pairs,  // Two neighbours in depth.
  kByteQuads,      // Four: unsigned in `a`, and within +-64 in `b`.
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

// result(i, j) = finish(a(i, :) . b(:, j)), at result[result_offsets[i] + j].
struct BlockProduct {
  Gathered a;
  PackedPanels b;
  int64_t columns;
  float* result;
  const int64_t* result_offsets;
  bool in_runs = false;     // The columns of `a` are neighbours, kDepthPerFetch at a time.
  bool accumulate = false;  // Adds what the result holds, before finishing.
  Finish finish = {};
  enum Source {
    kCached,      // `a` is in a near cache.
    kRows,        // Its rows are fetched a tile ahead.
    kTransposed,  // Its rows are neighbours and its columns far apart, so it is copied first.
  } source = kCached;
  // Cache lines that the next block reads. They are fetched one by one, amid the arithmetic.
  // The list goes on, with any addresses, for kMostFetches past its count.
  const float* const* upcoming = nullptr;
  int64_t upcoming_count = 0;
  Words words = Words::kFloats;
};
extern void (*const MultiplyBlock)(const BlockProduct& block);

}  // namespace caffe::kernels::cpu
