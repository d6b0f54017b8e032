#include "kernels/cpu/product/block_product.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/cpu/partition.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/product/block_product.cpp"
#include "kernels/cpu/product/tile_product.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

int64_t TileRows() { return kTileRows; }
int64_t PanelWidth() { return kPanelWidth; }

template <int64_t kCount, int64_t kStep>
constexpr auto kMultiples = [] {
  std::array<int64_t, kCount> offsets = {};
  for (int64_t i = 0; i < kCount; ++i) {
    offsets[i] = i * kStep;
  }
  return offsets;
}();

// The rows of a block, in the fewest strips of at most some height, and of even sizes: a tile of
// few rows would wait for each of its sums.
class Strips {
 public:
  Strips(int64_t rows, int64_t height)
      : count_(CeilDivide(rows, height)), least_(rows / count_), taller_(rows % count_) {}

  int64_t count() const { return count_; }
  Span At(int64_t index) const { return {Start(index), Start(index + 1)}; }

 private:
  int64_t Start(int64_t index) const { return index * least_ + std::min(index, taller_); }

  int64_t count_;
  int64_t least_;
  int64_t taller_;
};

// A few strips of a transposed `a`, each with its columns side by side.
class PackedStrips {
 public:
  // Ask for the strips in order. Element (i, k) of the result is at k * kTileRows + i.
  const float* At(const Gathered& a, const Strips& strips, int64_t index) {
    if (index % kAtOnce == 0) {
      Pack(a, strips, index, std::min(kAtOnce, strips.count() - index));
    }
    return values_ + index % kAtOnce * a.columns * kTileRows;
  }

 private:
  static constexpr int64_t kAtOnce = 4;

  void Pack(const Gathered& a, const Strips& strips, int64_t first, int64_t count) {
    Span rows[kAtOnce];
    for (int64_t strip = 0; strip < count; ++strip) {
      rows[strip] = strips.At(first + strip);
    }
    for (int64_t k = 0, depth = a.columns, end = a.rows; k < depth; ++k) {
      const float* const from = a.data + a.row_offsets[0] + a.column_offsets[k];
      for (int64_t strip = 0; strip < count; ++strip) {
        float* const to = values_ + (strip * depth + k) * kTileRows;
        if (rows[strip].begin + kTileRows <= end) {  // A size that is known is copied inline.
          std::memcpy(to, from + rows[strip].begin, kTileRows * sizeof(float));
        } else {
          std::memcpy(to, from + rows[strip].begin, rows[strip].size() * sizeof(float));
        }
      }
      __builtin_prefetch(from + rows[0].begin + 2 * kLineFloats, 0, 2);
      __builtin_prefetch(from + rows[0].begin + 3 * kLineFloats, 0, 2);
    }
  }

  alignas(64) float values_[kAtOnce * kTileRows * kMostDepth];
};

// The vectors of a block's widest tile. Five are taken as two and three: a tile of four has only
// six rows, and one vector of six rows is too few sums to keep the multipliers busy.
int64_t WidestTile(int64_t columns) {
  const int64_t vectors = CeilDivide(columns, Wide::kLanes);
  return std::min(
      vectors == kTileVectors + 1 && kTilePanels > 1 ? vectors - kPanelVectors : vectors,
      kTileVectors);
}

class BlockRun {
 public:
  explicit BlockRun(const BlockProduct& block)
      : block_(block),
        functions_(TileFunctionsFor(block.words)),
        widest_(WidestTile(block.columns)),
        strips_(block.a.rows, std::min(kTileRows, kMostTileSums / widest_)),
        fetches_(block.a.columns / kDepthUnit * 2),
        fetches_rows_(block.source == BlockProduct::kRows) {
    // The first panel of each strip may be busy with rows. The last of the others fetch the
    // upcoming lines, so that those are still cached when needed.
    const int64_t panels =
        strips_.count() * (CeilDivide(block.columns, kPanelWidth) - (fetches_rows_ ? 1 : 0));
    next_fetch_ = std::min<int64_t>(block.upcoming.count - panels * fetches_, 0);
    tile_.depth = block.a.columns;
    tile_.panel_pitch = kPanelWidth * block.b.depth;
    tile_.accumulate = block.accumulate;
  }

  void Run() {
    // Sums that are finished, or that end within a vector, go through the buffer.
    const int64_t whole = block_.columns % Wide::kLanes == 0
                              ? block_.columns
                              : block_.columns / kPanelWidth * kPanelWidth;
    const int64_t in_place = block_.finish != nullptr ? 0 : whole;
    const int64_t pitch = std::min(RoundUp(block_.columns - in_place, Wide::kLanes), kBufferWidth);
    for (int64_t r = 0; r < kTileRows; ++r) {
      buffer_rows_[r] = r * pitch;
    }
    int64_t finished = 0;  // The later rows so far are in the buffer.
    for (int64_t strip = 0; strip < strips_.count(); ++strip) {
      const Span rows = strips_.At(strip);
      PointAtRows(strip);
      MultiplyPanels(rows, {0, in_place}, block_.sums, block_.sum_offsets + rows.begin);
      const bool full =
          (rows.end - finished + kTileRows) * pitch > kBufferFloats || rows.end == block_.a.rows;
      for (int64_t column = in_place; column < block_.columns; column += kBufferWidth) {
        const Span columns = {column, std::min(column + kBufferWidth, block_.columns)};
        MultiplyIntoBuffer(rows, columns, buffer_ + (rows.begin - finished) * pitch);
        if (full) {
          FinishBuffer({finished, rows.end}, columns, pitch);
        }
      }
      finished = full ? rows.end : finished;
    }
  }

 private:
  // It holds one strip of that width, or more of a narrower one.
  static constexpr int64_t kBufferWidth = 128;
  static constexpr int64_t kBufferFloats = kTileRows * kBufferWidth;

  void PointAtRows(int64_t strip) {
    const Gathered& a = block_.a;
    const Span rows = strips_.At(strip);
    const bool transposed = block_.source == BlockProduct::kTransposed;
    const float* const packed = transposed ? packed_.At(a, strips_, strip) : nullptr;
    tile_.depth_offsets = transposed ? kMultiples<kMostDepth, kTileRows>.data() : a.column_offsets;
    if (transposed) {
      std::iota(tile_.rows, tile_.rows + kTileRows, packed);
    } else {
      PointAt(rows.begin, tile_.rows);
    }
  }

  // Past the last row, it repeats that.
  template <int64_t kCount>
  HWY_INLINE void PointAt(int64_t first, const float* (&rows)[kCount]) const {
    const Gathered& a = block_.a;
    int64_t offsets[kCount];
    if (first + kCount <= a.rows) {
      std::copy_n(a.row_offsets + first, kCount, offsets);
    } else {
      std::generate_n(offsets, kCount,
                      [&]() mutable { return a.row_offsets[std::min(first++, a.rows - 1)]; });
    }
    std::transform(offsets, offsets + kCount, rows,
                   [data = a.data](int64_t offset) { return data + offset; });
  }

  // Those of the strip after `rows`: eight lines for each kLineFloats of depth.
  HWY_INLINE const float* const* LinesOfNextStrip(Span rows, const float** lines) {
    const Gathered& a = block_.a;
    if (rows.end == a.rows) {
      return nullptr;
    }
    const float* next[8];
    PointAt(rows.end, next);
    for (int64_t k = 0; k < a.columns; k += kLineFloats) {
      std::transform(next, next + 8, lines + k / 2,
                     [offset = a.column_offsets[k]](const float* row) { return row + offset; });
    }
    return lines;
  }

  HWY_INLINE const float* const* SomeUpcomingLines(const float** lines) {
    const UpcomingLines& upcoming = block_.upcoming;
    const int64_t first = std::max<int64_t>(next_fetch_, 0);
    if (next_fetch_ + fetches_ <= 0 || first >= upcoming.count) {
      next_fetch_ += fetches_;
      return nullptr;
    }
    next_fetch_ = first + fetches_;
    std::transform(upcoming.offsets + first, upcoming.offsets + next_fetch_, lines,
                   [data = upcoming.data](int64_t offset) { return data + offset; });
    return lines;
  }

  // `sums` is for the first of the columns.
  HWY_INLINE void MultiplyPanels(Span rows, Span columns, float* sums, const int64_t* offsets) {
    tile_.sum_offsets = offsets;
    for (int64_t column = columns.begin; column < columns.end;) {
      const int64_t left = CeilDivide(columns.end - column, Wide::kLanes);
      const int64_t vectors = left <= widest_                                      ? left
                              : left == kTileVectors + 1 || widest_ < kTileVectors ? kPanelVectors
                                                                                   : kTileVectors;
      for (int64_t panel = 0; panel < kTilePanels && panel * kPanelVectors < vectors; ++panel) {
        tile_.fetches[panel] = fetches_rows_ && column + panel == 0
                                   ? LinesOfNextStrip(rows, lines_[panel])
                                   : SomeUpcomingLines(lines_[panel]);
      }
      tile_.panel = block_.b.data + column * block_.b.depth;
      tile_.sums = sums + (column - columns.begin);
      const Span spanned = {column, column + vectors * Wide::kLanes};
      if (block_.fetches_results) {
        FetchResultsOf(rows, spanned);
      }
      functions_[(rows.size() - 1) * kTileVectors + vectors - 1](tile_);
      column = spanned.end;
    }
  }

  HWY_INLINE void FetchResultsOf(Span rows, Span columns) const {
    if (block_.finish != nullptr) {
      FetchResults(*block_.finish, block_.finish_offsets + rows.begin, rows.size(), columns);
    } else if (block_.source != BlockProduct::kCached && !block_.accumulate) {
      FetchResults({block_.sums}, block_.sum_offsets + rows.begin, rows.size(), columns);
    }
  }

  HWY_INLINE void MultiplyIntoBuffer(Span rows, Span columns, float* sums) {
    for (int64_t r = 0; r < rows.size() && block_.accumulate; ++r) {
      const float* const from = block_.sums + block_.sum_offsets[rows.begin + r] + columns.begin;
      float* const to = sums + buffer_rows_[r];
      Wide().Store(to + (columns.size() - 1) / Wide::kLanes * Wide::kLanes);
      ForOverlappingLanes(columns.size(), [&](auto zero, int64_t j) HWY_ATTR {
        decltype(zero)::Load(from + j).Store(to + j);
      });
    }
    MultiplyPanels(rows, columns, sums, buffer_rows_);
  }

  void FinishBuffer(Span rows, Span columns, int64_t pitch) const {
    const bool finishes = block_.finish != nullptr;
    const Sums sums = {buffer_, pitch, rows.size(), columns.size(),
                       (finishes ? block_.finish_offsets : block_.sum_offsets) + rows.begin};
    if (finishes && columns.begin == 0) {
      cpu::FinishSums(*block_.finish, sums);
    } else {
      cpu::FinishSums((finishes ? *block_.finish : Finish{block_.sums}).From(columns.begin), sums);
    }
  }

  const BlockProduct& block_;
  const TileFunctions& functions_;
  int64_t widest_;
  Strips strips_;
  int64_t fetches_;  // Of upcoming lines, by one panel of a tile.
  bool fetches_rows_;
  int64_t next_fetch_;
  Tile tile_;
  alignas(64) const float* lines_[kTilePanels][kMostFetches];
  int64_t buffer_rows_[kTileRows];
  alignas(64) float buffer_[kBufferFloats];
  PackedStrips packed_;
};

void MultiplyBlock(const BlockProduct& block) { BlockRun(block).Run(); }

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_FUNCTION(TileRows)
DOPPIO_VECTOR_FUNCTION(PanelWidth)
DOPPIO_VECTOR_FUNCTION(MultiplyBlock)
