#include "kernels/cpu/block_product.hpp"

#include <algorithm>

#include "kernels/cpu/partition.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/block_product.cpp"
#include "kernels/cpu/finish.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

int64_t PanelWidth() { return kPanelWidth; }

template <typename V, size_t kRows, size_t kVectors>
HWY_INLINE void StoreTile(std::array<std::array<V, kVectors>, kRows>& sums,
                          const BlockProduct& block, const int64_t* rows, int64_t column) {
  if (block.accumulate) {
#pragma GCC unroll 6
    for (size_t r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) {
        sums[r][v] = sums[r][v] + V::Load(block.result + rows[r] + column + v * V::kLanes);
      }
    }
  }
  StoreFinished(sums, block.finish, block.result, rows, column);
}

// Stores sums that end within a vector.
template <size_t kRows>
HWY_NOINLINE void StoreRaggedTile(const float* sums, const BlockProduct& block, const int64_t* rows,
                                  int64_t column) {
  ForLanes(block.columns - column, [&](auto zero, int64_t j) HWY_ATTR {
    std::array<std::array<decltype(zero), 1>, kRows> part;
    for (size_t r = 0; r < kRows; ++r) {
      part[r][0] = decltype(zero)::Load(sums + r * kPanelWidth + j);
    }
    StoreTile(part, block, rows, column + j);
  });
}

// A tile fetches one upcoming line for this many columns of `a`.
constexpr int64_t kDepthPerFetch = 4;

// Multiplies kRows rows of `a` by the panel at `column`, with all the sums in registers.
template <size_t kRows, size_t kVectors>
HWY_NOINLINE void MultiplyTile(const Gathered& a, const BlockProduct& block, const int64_t* rows,
                               int64_t column, const float* const* fetch) {
  const float* from[kRows];
#pragma GCC unroll 6
  for (size_t r = 0; r < kRows; ++r) {
    from[r] = a.data + a.row_offsets[r];
  }
  std::array<std::array<Wide, kVectors>, kRows> sums = {};
  const auto add_products = [&](int64_t offset, const float* panel_row) HWY_ATTR {
    Wide b[kVectors];
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) {
      b[v] = Wide::Load(panel_row + v * Wide::kLanes);
    }
#pragma GCC unroll 6
    for (size_t r = 0; r < kRows; ++r) {
      const Wide element(from[r][offset]);
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) {
        sums[r][v] = MulAdd(element, b[v], sums[r][v]);
      }
    }
  };
  const float* panel = block.panels + column * a.columns;
  const int64_t* offset = a.column_offsets;
  for (const auto* const end = fetch + a.columns / kDepthPerFetch; fetch != end; ++fetch) {
    __builtin_prefetch(*fetch, 0, 2);
#pragma GCC unroll 4
    for (int64_t k = 0; k < kDepthPerFetch; ++k, panel += kPanelWidth) {
      add_products(*offset++, panel);
    }
  }
#pragma GCC unroll 1
  for (; offset != a.column_offsets + a.columns; panel += kPanelWidth) {
    add_products(*offset++, panel);
  }
  if (column + int64_t{kVectors} * Wide::kLanes <= block.columns) {
    StoreTile(sums, block, rows, column);
    return;
  }
  float spilled[kRows * kPanelWidth];
#pragma GCC unroll 6
  for (size_t r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) {
      sums[r][v].Store(spilled + r * kPanelWidth + v * Wide::kLanes);
    }
  }
  StoreRaggedTile<kRows>(spilled, block, rows, column);
}

using TileFunction = decltype(&MultiplyTile<1, 1>);

// The MultiplyTile that just covers these rows and columns.
template <size_t kRows = kTileRows, size_t kVectors = kPanelVectors>
HWY_INLINE TileFunction TileFor(int64_t rows, int64_t columns) {
  if constexpr (kRows > 1) {
    if (rows < int64_t{kRows}) {
      return TileFor<kRows - 1, kVectors>(rows, columns);
    }
  }
  if constexpr (kVectors > 1) {
    if (columns <= int64_t{kVectors - 1} * Wide::kLanes) {
      return TileFor<kRows, kVectors - 1>(rows, columns);
    }
  }
  return &MultiplyTile<kRows, kVectors>;
}

// A few tiles of a transposed `a`, each with its columns side by side.
class PackedTiles {
 public:
  // The `count` rows from `row`. The tiles before it were whole.
  HWY_INLINE Gathered At(const Gathered& a, int64_t row, int64_t count) {
    static constexpr auto kOffsets = [] {
      std::array<int64_t, kMostDepth> offsets = {};
      for (int64_t k = 0; k < kMostDepth; ++k) {
        offsets[k] = k * kTileRows;
      }
      return offsets;
    }();
    static constexpr int64_t kRowOffsets[kTileRows] = {0, 1, 2, 3, 4, 5};
    if (row >= end_) {
      first_ = row;
      // The last rows may be cut into uneven tiles, so those go one at a time.
      a.rows - row >= (kTiles + 1) * kTileRows ? Pack(a, kTiles, kTileRows) : Pack(a, 1, count);
    }
    return {values_ + (row - first_) * a.columns, kRowOffsets, count, kOffsets.data(), a.columns};
  }

 private:
  static constexpr int64_t kTiles = 4;

  HWY_INLINE void Pack(const Gathered& a, int64_t tiles, int64_t rows) {
    end_ = first_ + tiles * rows;
    const float* const first = a.data + a.row_offsets[first_];
    for (int64_t k = 0, depth = a.columns; k < depth; ++k) {
      const float* const from = first + a.column_offsets[k];
      for (int64_t tile = 0; tile < tiles; ++tile) {
        float* const to = values_ + (tile * depth + k) * kTileRows;
        rows == kTileRows ? std::memcpy(to, from + tile * kTileRows, kTileRows * sizeof(float))
                          : std::memcpy(to, from, rows * sizeof(float));
      }
      __builtin_prefetch(from + 2 * kLineFloats, 0, 2);
      __builtin_prefetch(from + 3 * kLineFloats, 0, 2);
    }
  }

  int64_t first_ = 0;
  int64_t end_ = 0;
  float values_[kTiles * kTileRows * kMostDepth];
};

// Lists, for each turn of MultiplyTile, the lines that it is to fetch.
class FetchQueue {
 public:
  // The lines of the next block go to the last turns, so that they are still cached when needed.
  FetchQueue(const BlockProduct& block, int64_t turns)
      : block_(block),
        each_(block.a.columns / kDepthPerFetch),
        next_(block.upcoming_count - turns * ((each_ + 1) / 2)) {
    next_ = std::min<int64_t>(next_, 0);
    std::fill_n(lines_, each_, block.panels);
  }

  // Starts on the rows of `a` from `row`, which the next tile reads.
  HWY_INLINE void SetNextRows(int64_t row) {
    row_ = row;
    rows_end_ =
        block_.source == BlockProduct::kRows ? std::min(row + kTileRows, block_.a.rows) : row;
  }

  HWY_INLINE const float* const* Take(int64_t panels) {
    const Gathered& a = block_.a;
    int64_t count = 0;
    for (int64_t turns = 0; row_ < rows_end_ && turns < kTileRows; turns += panels) {
      const float* const row = a.data + a.row_offsets[row_++];
      for (int64_t k = 0; k < a.columns; k += kLineFloats) {
        if (count < each_ / 2) {
          lines_[2 * count++ + 1] = row + a.column_offsets[k];
        } else {
          __builtin_prefetch(row + a.column_offsets[k], 0, 2);
        }
      }
    }
    const int64_t half = (each_ + 1) / 2;
    for (int64_t i = std::max<int64_t>(-next_, 0);
         i < std::min(half, block_.upcoming_count - next_); ++i) {
      lines_[2 * i] = block_.upcoming[next_ + i];
    }
    next_ += half;
    return lines_;
  }

 private:
  const BlockProduct& block_;
  int64_t each_;
  int64_t next_;
  int64_t row_ = 0;
  int64_t rows_end_ = 0;
  // Of the next block at even places, and of `a` at odd ones. Stale entries fetch nothing new.
  const float* lines_[kMostDepth / kDepthPerFetch];
};

void MultiplyBlock(const BlockProduct& block) {
  const int64_t rows = block.a.rows;
  const int64_t panels = CeilDivide(block.columns, kPanelWidth);
  FetchQueue queue(block, CeilDivide(rows, kTileRows) * panels);
  PackedTiles packed;
  for (int64_t row = 0; row < rows;) {
    // A tile of one or two rows takes as long as one of four, so the last two share evenly.
    const int64_t left = rows - row;
    Gathered tile = block.a;
    tile.row_offsets += row;
    tile.rows = left <= kTileRows ? left : left < kTileRows + 4 ? (left + 1) / 2 : kTileRows;
    if (block.source == BlockProduct::kTransposed) {
      tile = packed.At(block.a, row, tile.rows);
    }
    const int64_t* const results = block.result_offsets + row;
    row += tile.rows;
    queue.SetNextRows(row);
    for (int64_t panel = 0; panel < panels; ++panel) {
      const int64_t column = panel * kPanelWidth;
      for (int64_t r = 0; r < tile.rows && block.source != BlockProduct::kCached; ++r) {
        __builtin_prefetch(block.result + results[r] + column + kPanelWidth, 1);
      }
      TileFor(tile.rows, block.columns - column)(tile, block, results, column, queue.Take(panels));
    }
  }
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_FUNCTION(PanelWidth)
DOPPIO_VECTOR_FUNCTION(MultiplyBlock)
