// The innermost loop: the sums of a few rows by one or two panels, all in registers. Include it in
// place of lanes.inc.
#include <utility>

#include "kernels/cpu/product/block_product.hpp"
#include "kernels/cpu/product/word_products.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {

// With 32 registers, a tile may span two panels, and so loads less for each multiply-add.
constexpr int64_t kTilePanels = Wide::kLanes == 16 ? 2 : 1;
constexpr int64_t kTileVectors = kTilePanels * kPanelVectors;
constexpr int64_t kMostTileSums = 24;

struct Tile {
  const float* rows[kTileRows];
  const int64_t* depth_offsets;
  int64_t depth;
  const float* panel;
  int64_t panel_pitch;
  float* sums;  // Whole vectors are written, at sums + sum_offsets[row].
  const int64_t* sum_offsets;
  bool accumulate;
  // For each of its panels: null, or two lines to fetch for each kDepthUnit.
  const float* const* fetches[kTilePanels];
};

template <typename Products, size_t kRows, size_t kVectors>
HWY_NOINLINE HWY_FLATTEN void MultiplyTile(const Tile& tile) {
  constexpr size_t kPanels = (kVectors + kPanelVectors - 1) / kPanelVectors;
  Wide sums[kRows][kVectors];
  const auto each = [&](const auto& body) HWY_ATTR {
    Unrolled<kRows * kVectors>([&](size_t i) HWY_ATTR {
      body(sums[i / kVectors][i % kVectors], i / kVectors, i % kVectors);
    });
  };
  each([](Wide& sum, size_t, size_t) HWY_ATTR { sum = Wide(); });
  const float* rows[kRows];
  Unrolled<kRows>([&](size_t r) { rows[r] = tile.rows[r]; });
  const float* const* fetches[kPanels];
  Unrolled<kPanels>([&](size_t p) { fetches[p] = tile.fetches[p]; });
  const float* panel = tile.panel;
  const int64_t panel_pitch = tile.panel_pitch;
  const int64_t* offset = tile.depth_offsets;
  const auto add_products = [&](size_t /*step*/) HWY_ATTR {
    Wide b[kVectors];
    Unrolled<kVectors>([&](size_t v) HWY_ATTR {
      b[v] = Wide::Load(panel + v / kPanelVectors * panel_pitch + v % kPanelVectors * Wide::kLanes);
    });
    panel += kPanelWidth;
    const int64_t column = *offset++;
    each([&](Wide& sum, size_t r, size_t v)
             HWY_ATTR { sum = Products::Add(Wide(rows[r][column]), b[v], sum); });
  };
  const int64_t* const end = offset + tile.depth;
  while (end - offset >= kDepthUnit) {
    Unrolled<kPanels>([&](size_t p) {
      if (fetches[p] != nullptr) {
        __builtin_prefetch(*fetches[p]++, 0, 2);
        __builtin_prefetch(*fetches[p]++, 0, 2);
      }
    });
    if constexpr (Products::kIsUnrolled) {
      Unrolled<kDepthUnit>(add_products);
    } else {
#pragma GCC unroll 1
      for (int step = 0; step < kDepthUnit; ++step) {
        add_products(step);
      }
    }
  }
#pragma GCC unroll 1
  while (offset != end) {
    add_products(0);
  }
  float* const to = tile.sums;
  const int64_t* const places = tile.sum_offsets;
  each([&](Wide& sum, size_t, size_t) HWY_ATTR { sum = Products::Total(sum); });
  if (tile.accumulate) {
    each([&](Wide& sum, size_t r, size_t v)
             HWY_ATTR { sum = sum + Wide::Load(to + places[r] + v * Wide::kLanes); });
  }
  float* results[kRows];
  Unrolled<kRows>([&](size_t r) { results[r] = to + places[r]; });
  each([&](Wide& sum, size_t r, size_t v) HWY_ATTR { sum.Store(results[r] + v * Wide::kLanes); });
}

// By (rows - 1) * kTileVectors + vectors - 1. Those of more than kMostTileSums are of no use.
using TileFunctions = std::array<void (*)(const Tile&), kTileRows * kTileVectors>;

template <typename Products, size_t... kIndex>
const TileFunctions& TileFunctionsOf(std::index_sequence<kIndex...> /*each*/) {
  static constexpr TileFunctions kFunctions = {&MultiplyTile<
      Products, std::min(kIndex / kTileVectors + 1, kMostTileSums / (kIndex % kTileVectors + 1)),
      kIndex % kTileVectors + 1>...};
  return kFunctions;
}

inline const TileFunctions& TileFunctionsFor(Words words) {
  constexpr std::make_index_sequence<kTileRows * kTileVectors> kEach;
  if (words == Words::kFloats) {
    return TileFunctionsOf<FloatProducts>(kEach);
  }
  if (words == Words::kBfloat16Pairs) {
    return HasBfloat16Products() ? TileFunctionsOf<NativeBfloat16Products>(kEach)
                                 : TileFunctionsOf<Bfloat16Products>(kEach);
  }
  return HasByteProducts() ? TileFunctionsOf<NativeByteProducts>(kEach)
                           : TileFunctionsOf<ByteProducts>(kEach);
}

}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
