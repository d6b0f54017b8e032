#include "kernels/reference/detection/roi_bins.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"

namespace caffe::kernels::reference {
namespace {

// In cells. It bounds the work that one region can ask for.
constexpr float kFarthestCorner = 1e6;

// The cells in [begin, end) that are among the map's `cells`, with equal weights.
BinSpan EvenSpan(float begin, float end, int64_t cells) {
  const auto first = std::clamp(static_cast<int64_t>(begin), int64_t{0}, cells);
  const int64_t count = std::clamp(static_cast<int64_t>(end), first, cells) - first;
  return {first,
          std::vector<double>(count, 1.0 / static_cast<double>(std::max<int64_t>(count, 1)))};
}

// Samples spread evenly over [start, start + length]. One more than a cell off the map gives 0.
BinSpan SampledSpan(float start, float length, int64_t samples, int64_t cells) {
  const double share = 1.0 / static_cast<double>(std::max<int64_t>(samples, 1));
  BinSpan span;
  for (int64_t i = 0; i < samples; ++i) {
    const double wanted = start + (static_cast<double>(i) + 0.5) * length * share;
    if (wanted < -1 || wanted > static_cast<double>(cells)) {
      continue;
    }
    const double place = std::clamp(wanted, 0.0, static_cast<double>(cells - 1));
    const auto low = static_cast<int64_t>(place);
    const int64_t high = std::min(low + 1, cells - 1);
    span.first = span.weights.empty() ? low : span.first;
    span.weights.resize(high - span.first + 1);
    span.weights[low - span.first] += share * (1 - (place - static_cast<double>(low)));
    span.weights[high - span.first] += share * (place - static_cast<double>(low));
  }
  return span;
}

// Bin `index` of `bins`, between the pixels `low` and `high`. The rounding is each method's own.
BinSpan SpanOf(const RoiGrid& grid, float low, float high, float index, float bins, int64_t cells) {
  if (grid.method == RoiGrid::kMax) {
    const float start = std::round(low * grid.scale);
    const float length = std::max(std::round(high * grid.scale) - start + 1, 1.0F) / bins;
    return EvenSpan(start + std::floor(index * length), start + std::ceil((index + 1) * length),
                    cells);
  }
  if (grid.method == RoiGrid::kPositionSensitive) {
    const float start = std::round(low) * grid.scale;
    const float length = std::max((std::round(high) + 1) * grid.scale - start, 0.1F) / bins;
    return EvenSpan(std::floor(index * length + start), std::ceil((index + 1) * length + start),
                    cells);
  }
  const float side = high * grid.scale - low * grid.scale;
  const float start = low * grid.scale - (grid.half_cell ? 0.5F : 0);
  const float length = (grid.half_cell ? side : std::max(side, 1.0F)) / bins;
  const int64_t samples = grid.samples > 0 ? grid.samples : static_cast<int64_t>(std::ceil(length));
  return SampledSpan(start + index * length + std::min(length, 0.0F), std::abs(length), samples,
                     cells);
}

std::vector<BinSpan> SpansOf(const RoiGrid& grid, float low, float high, int64_t bins,
                             int64_t cells) {
  DOPPIO_REQUIRE(
      std::abs(low * grid.scale) < kFarthestCorner && std::abs(high * grid.scale) < kFarthestCorner,
      "a region reaches from {} to {}, which are not places in an image.", low, high);
  std::vector<BinSpan> spans(bins);
  for (int64_t i = 0; i < bins; ++i) {
    spans[i] = SpanOf(grid, low, high, static_cast<float>(i), static_cast<float>(bins), cells);
  }
  return spans;
}

}  // namespace

std::vector<RegionBins> BinsOf(const Tensor& regions, const RoiGrid& grid, const Shape& map) {
  const std::vector<float> values = regions.ToVector<float>();
  std::vector<RegionBins> bins;
  for (size_t i = 0; i < values.size(); i += 5) {
    const float* const row = &values[i];
    DOPPIO_REQUIRE(
        row[0] >= 0 && row[0] < static_cast<float>(map[0]) && row[0] == std::floor(row[0]),
        "region {} starts with {}, but that must be an image's index, from 0 to {}.", bins.size(),
        row[0], map[0] - 1);
    bins.push_back({static_cast<int64_t>(row[0]),
                    SpansOf(grid, row[2], row[4], grid.height, map[2]),
                    SpansOf(grid, row[1], row[3], grid.width, map[3])});
  }
  return bins;
}

}  // namespace caffe::kernels::reference
