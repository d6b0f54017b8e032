// Everything is channels-last here, so the inner loops run along the channels.
#include "kernels/detection/roi_pooling.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "base/threads.hpp"
#include "base/visit_type.hpp"
#include "kernels/reference/detection/roi_bins.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

// One bin of one region, and a range of the result's channels.
struct Bin {
  bool empty() const { return rows.weights.empty() || columns.weights.empty(); }

  // Calls body(where the cell's first channel is in the map, its weight), row by row.
  template <typename Body>
  void ForEachCell(Body body) const {
    int64_t row = start + rows.first * row_step + columns.first * column_step;
    for (const double row_weight : rows.weights) {
      int64_t cell = row;
      for (const double column_weight : columns.weights) {
        body(cell, row_weight * column_weight);
        cell += column_step;
      }
      row += row_step;
    }
  }

  const BinSpan& rows;
  const BinSpan& columns;
  int64_t start;  // Of the first channel of the image's first cell.
  int64_t row_step;
  int64_t column_step;
  int64_t channel_step;
  int64_t channels;
  int64_t result;  // Where its first channel is in the result.
};

// Calls body(bin) for each bin of region `r`, with the result's channels in [begin, end).
template <typename Body>
void ForEachBin(const std::vector<RegionBins>& regions, int64_t r, const RoiGrid& grid,
                const Shape& map, int64_t begin, int64_t end, Body body) {
  const RegionBins& region = regions[r];
  const int64_t bins = grid.height * grid.width;
  const int64_t fan_in = grid.fan_in();
  const int64_t start = region.image * map.count(1) + begin * fan_in;
  for (int64_t bin = 0; bin < bins; ++bin) {
    body(Bin{region.rows[bin / grid.width], region.columns[bin % grid.width], start + bin % fan_in,
             map[3] * map[1], map[1], fan_in, end - begin,
             (r * bins + bin) * (map[1] / fan_in) + begin});
  }
}

template <typename T>
void PoolLargest(const Bin& bin, const T* x, T* __restrict y) {
  const int64_t channels = bin.channels;
  std::fill_n(y, channels, bin.empty() ? 0 : std::numeric_limits<T>::lowest());
  bin.ForEachCell([&](int64_t cell, double) {
    for (int64_t c = 0; c < channels; ++c) {
      y[c] = x[cell + c] > y[c] ? x[cell + c] : y[c];
    }
  });
}

template <typename T>
void PoolMean(const Bin& bin, const T* x, T* __restrict y) {
  std::vector<double> sums(bin.channels);
  bin.ForEachCell([&](int64_t cell, double weight) {
    for (int64_t c = 0; c < bin.channels; ++c) {
      sums[c] += weight * x[cell + c * bin.channel_step];
    }
  });
  std::copy(sums.begin(), sums.end(), y);
}

// To the first of the cells that hold the largest value.
template <typename T>
void SpreadToLargest(const Bin& bin, const T* x, const T* dy, T* dx) {
  if (bin.empty()) {
    return;
  }
  std::vector<T> largest(bin.channels);
  PoolLargest(bin, x, largest.data());
  std::vector<T> owed(dy, dy + bin.channels);
  bin.ForEachCell([&](int64_t cell, double) {
    for (size_t c = 0; c < owed.size(); ++c) {
      const bool here = x[cell + c] == largest[c];
      dx[cell + c] += here ? owed[c] : 0;
      owed[c] = here ? 0 : owed[c];
    }
  });
}

template <typename T>
void SpreadByWeight(const Bin& bin, const T* dy, T* __restrict dx) {
  bin.ForEachCell([&](int64_t cell, T weight) {
    for (int64_t c = 0; c < bin.channels; ++c) {
      dx[cell + c * bin.channel_step] += weight * dy[c];
    }
  });
}

constexpr int64_t kCellsOfAUsualBin = 8;

Tensor RoiPool(const Context& context, const Tensor& x, const Tensor& regions,
               const RoiGrid& grid) {
  const std::vector<RegionBins> bins = BinsOf(regions, grid, x.shape());
  const Tensor map = context.ChannelsLast(x);
  Tensor y = context.Empty({regions.size(0), x.size(1) / grid.fan_in(), grid.height, grid.width},
                           x.type(), Layout::kChannelsLast);
  VisitReal(x.type(), [&](auto zero) {
    using T = decltype(zero);
    const auto pool = grid.method == RoiGrid::kMax ? PoolLargest<T> : PoolMean<T>;
    const T* const from = map.data<T>();
    T* const to = y.data<T>();
    ParallelFor(y.size(0), y.shape().count(1) * kCellsOfAUsualBin, [&](int64_t begin, int64_t end) {
      for (int64_t r = begin; r < end; ++r) {
        ForEachBin(bins, r, grid, x.shape(), 0, y.size(1),
                   [&](const Bin& bin) { pool(bin, from, to + bin.result); });
      }
    });
  });
  return y;
}

// Regions overlap, so threads share out the channels.
Tensor RoiPoolGradient(const Context& context, const Tensor& x, const Tensor& regions,
                       const RoiGrid& grid, const Tensor& dy) {
  const std::vector<RegionBins> bins = BinsOf(regions, grid, x.shape());
  const Tensor map = grid.method == RoiGrid::kMax ? context.ChannelsLast(x) : Tensor();
  const Tensor pooled = context.ChannelsLast(dy);
  Tensor dx = context.Zeros(x.shape(), x.type(), Layout::kChannelsLast);
  VisitReal(x.type(), [&](auto zero) {
    using T = decltype(zero);
    const T* const values = map.data_or_null<T>();
    const T* const from = pooled.data<T>();
    T* const to = dx.data<T>();
    const auto spread = [&](const Bin& bin) {
      grid.method == RoiGrid::kMax ? SpreadToLargest(bin, values, from + bin.result, to)
                                   : SpreadByWeight(bin, from + bin.result, to);
    };
    const int64_t cost = dy.shape().With(1, kCellsOfAUsualBin).count();
    ParallelFor(dy.size(1), cost, [&](int64_t begin, int64_t end) {
      for (int64_t r = 0; r < dy.size(0); ++r) {
        ForEachBin(bins, r, grid, x.shape(), begin, end, spread);
      }
    });
  });
  return dx;
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(RoiPool);
DOPPIO_REFERENCE_KERNEL(RoiPoolGradient);

}  // namespace caffe::kernels
