#include "kernels/cpu/block_product.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "kernels/cpu/partition.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/block_product.cpp"
#include "kernels/cpu/word_products.inc"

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

// Deals out a block's upcoming lines, a few for each tile. They go to the last tiles, so that they
// are still cached when needed.
class UpcomingLines {
 public:
  UpcomingLines(const BlockProduct& block, int64_t tiles)
      : block_(block),
        each_(block.a.columns / kDepthPerFetch),
        next_(std::min<int64_t>(block.upcoming_count - tiles * each_, 0)) {}

  HWY_INLINE const float* const* Take() {
    static constexpr float kAnyLine = 0;
    static constexpr auto kNone = [] {
      std::array<const float*, kMostFetches> lines = {};
      for (const float*& line : lines) {
        line = &kAnyLine;
      }
      return lines;
    }();
    const int64_t first = std::exchange(next_, next_ + each_);
    return first >= 0 && first < block_.upcoming_count ? block_.upcoming + first : kNone.data();
  }

 private:
  const BlockProduct& block_;
  int64_t each_;
  int64_t next_;
};

// Up to kTileRows rows of a block. Places past the last row repeat it.
struct Strip {
  const float* rows[kTileRows];
  int64_t results[kTileRows];
  const int64_t* depth_offsets;
  const float* next_rows[kTileRows];  // To fetch; the first three panels take two each.
};

// Whole tiles do nearly all the work. Only they are unrolled, and have versions for each pitch.
template <size_t kRows, size_t kVectors>
constexpr bool kIsBusy = (kRows == kTileRows && kVectors == kPanelVectors && Wide::kLanes > 1);

// The sums of kRows rows by one panel, all in registers. Within each run of kDepthPerFetch, the
// columns are kPitch apart; at 0, each has to be looked up.
template <typename Products, size_t kRows, size_t kVectors, int64_t kPitch>
HWY_INLINE auto MultiplyTile(const Strip& strip, const float* panel, int64_t depth,
                             const float* const* next_rows, const float* const* upcoming) {
  std::array<std::array<Wide, kVectors>, kRows> sums = {};
  const auto add_products = [&](int64_t offset, int64_t further) HWY_ATTR {
    Wide b[kVectors];
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) {
      b[v] = Wide::Load(panel + v * Wide::kLanes);
    }
    panel += kPanelWidth;
#pragma GCC unroll 6
    for (size_t r = 0; r < kRows; ++r) {
      const Wide element(strip.rows[r][offset + further]);
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) {
        sums[r][v] = Products::Add(element, b[v], sums[r][v]);
      }
    }
  };
  const int64_t* offset = strip.depth_offsets;
  const int64_t* const end = offset + depth - depth % kDepthPerFetch;
#pragma GCC unroll 1
  for (; offset != end; offset += kDepthPerFetch) {
    __builtin_prefetch(*upcoming++, 0, 2);
    __builtin_prefetch(next_rows[0] + *offset, 0, 2);
    __builtin_prefetch(next_rows[1] + *offset, 0, 2);
    if constexpr (kIsBusy<kRows, kVectors> || kPitch != 0) {
#pragma GCC unroll 8
      for (int64_t k = 0; k < kDepthPerFetch; ++k) {
        add_products(kPitch == 0 ? offset[k] : *offset, k * kPitch);
      }
    } else {
#pragma GCC unroll 1
      for (int64_t k = 0; k < kDepthPerFetch; ++k) {
        add_products(offset[k], 0);
      }
    }
  }
#pragma GCC unroll 1
  while (offset != strip.depth_offsets + depth) {
    add_products(*offset++, 0);
  }
#pragma GCC unroll 6
  for (size_t r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) {
      sums[r][v] = Products::Total(sums[r][v]);
    }
  }
  return sums;
}

// Multiplies a strip by the panels of `columns`, each of which needs kVectors vectors.
template <typename Products, size_t kRows, size_t kVectors, int64_t kPitch = 0>
HWY_NOINLINE void MultiplyStrip(const BlockProduct& block, const Strip& strip, Span columns,
                                UpcomingLines* upcoming) {
  const int64_t depth = block.a.columns;
  for (int64_t column = columns.begin; column < columns.end; column += kPanelWidth) {
    if (block.source != BlockProduct::kCached) {
      for (size_t r = 0; r < kRows; ++r) {
        const int64_t next = strip.results[r] + column + kPanelWidth;
        __builtin_prefetch(block.result + next, 1);
        __builtin_prefetch((block.finish.addend ? block.finish.addend : block.result) + next);
      }
    }
    const int64_t pair = 2 * (column / kPanelWidth);
    auto sums = MultiplyTile<Products, kRows, kVectors, kPitch>(
        strip, block.b.data + column * block.b.depth, depth,
        pair < kTileRows ? strip.next_rows + pair : strip.rows, upcoming->Take());
    if (column + int64_t{kVectors} * Wide::kLanes <= block.columns) {
      StoreTile(sums, block, strip.results, column);
      continue;
    }
    float spilled[kRows * kPanelWidth];
#pragma GCC unroll 6
    for (size_t r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) {
        sums[r][v].Store(spilled + r * kPanelWidth + v * Wide::kLanes);
      }
    }
    StoreRaggedTile<kRows>(spilled, block, strip.results, column);
  }
}

template <typename Products, size_t kRows, size_t kVectors>
HWY_INLINE auto StripFunction(const BlockProduct& block) {
  if constexpr (kIsBusy<kRows, kVectors>) {
    if (block.source == BlockProduct::kTransposed) {
      return &MultiplyStrip<Products, kRows, kVectors, kTileRows>;
    }
  }
  // The products of Winograd's algorithm often have few rows.
  if constexpr (kIsBusy<kRows, kVectors> || (kIsBusy<kTileRows, kVectors> && kRows > 1 &&
                                             std::is_same_v<Products, FloatProducts>)) {
    if (block.in_runs && block.source != BlockProduct::kTransposed) {
      return &MultiplyStrip<Products, kRows, kVectors, 1>;
    }
  }
  return &MultiplyStrip<Products, kRows, kVectors>;
}

// Multiplies a strip by any columns: the last panel may need fewer vectors than the others.
template <typename Products, size_t kRows, size_t kVectors = kPanelVectors>
HWY_INLINE void MultiplyStripByAll(const BlockProduct& block, const Strip& strip, Span columns,
                                   UpcomingLines* upcoming) {
  const int64_t last = columns.end % kPanelWidth;
  const bool narrower = last > 0 && CeilDivide(last, Wide::kLanes) != int64_t{kVectors};
  const int64_t end = narrower ? columns.end - last : columns.end;
  if (columns.begin < end) {
    StripFunction<Products, kRows, kVectors>(block)(block, strip, {columns.begin, end}, upcoming);
  }
  if constexpr (kVectors > 1) {
    if (narrower) {
      MultiplyStripByAll<Products, kRows, kVectors - 1>(block, strip, {end, columns.end}, upcoming);
    }
  }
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
      if (a.rows - row >= (kTiles + 1) * kTileRows) {
        Pack(a, kTiles, kTileRows);
      } else {
        Pack(a, 1, count);
      }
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
        if (rows == kTileRows) {  // A size that is known is copied inline.
          std::memcpy(to, from + tile * kTileRows, kTileRows * sizeof(float));
        } else {
          std::memcpy(to, from, rows * sizeof(float));
        }
      }
      __builtin_prefetch(from + 2 * kLineFloats, 0, 2);
      __builtin_prefetch(from + 3 * kLineFloats, 0, 2);
    }
  }

  int64_t first_ = 0;
  int64_t end_ = 0;
  float values_[kTiles * kTileRows * kMostDepth];
};

template <typename Products>
HWY_NOINLINE void MultiplyStrips(const BlockProduct& block) {
  // Fewer rows than this leave the processor waiting for each sum, so they take no less time.
  constexpr int64_t kFewRows = 4;
  const Gathered& a = block.a;
  UpcomingLines upcoming(block,
                         CeilDivide(a.rows, kTileRows) * CeilDivide(block.columns, kPanelWidth));
  PackedTiles packed;
  for (int64_t row = 0; row < a.rows;) {
    const int64_t left = a.rows - row;
    const int64_t count =
        left > kTileRows && left <= 2 * kFewRows ? kFewRows : std::min(left, kTileRows);
    const Gathered tile =
        block.source == BlockProduct::kTransposed
            ? packed.At(a, row, count)
            : Gathered{a.data, a.row_offsets + row, count, a.column_offsets, a.columns};
    Strip strip;
    strip.depth_offsets = tile.column_offsets;
    for (int64_t r = 0; r < kTileRows; ++r) {
      strip.rows[r] = tile.data + tile.row_offsets[std::min(r, count - 1)];
      strip.results[r] = block.result_offsets[row + std::min(r, count - 1)];
      const bool fetches = block.source == BlockProduct::kRows && count + r < left;
      strip.next_rows[r] = fetches ? a.data + a.row_offsets[row + count + r] : strip.rows[r];
    }
    const Span columns = {0, block.columns};
    if (count > kFewRows) {
      MultiplyStripByAll<Products, kTileRows>(block, strip, columns, &upcoming);
    } else if (count > 1) {
      MultiplyStripByAll<Products, kFewRows>(block, strip, columns, &upcoming);
    } else {
      MultiplyStripByAll<Products, 1>(block, strip, columns, &upcoming);
    }
    row += count;
  }
}

void MultiplyBlock(const BlockProduct& block) {
  if (block.words == Words::kFloats) {
    MultiplyStrips<FloatProducts>(block);
  } else if (block.words == Words::kBfloat16Pairs && HasBfloat16Products()) {
    MultiplyStrips<NativeBfloat16Products>(block);
  } else if (block.words == Words::kBfloat16Pairs) {
    MultiplyStrips<Bfloat16Products>(block);
  } else if (HasByteProducts()) {
    MultiplyStrips<NativeByteProducts>(block);
  } else {
    MultiplyStrips<ByteProducts>(block);
  }
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_FUNCTION(PanelWidth)
DOPPIO_VECTOR_FUNCTION(MultiplyBlock)
