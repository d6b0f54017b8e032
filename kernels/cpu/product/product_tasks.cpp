#include "kernels/cpu/product/product_tasks.hpp"

#include <algorithm>
#include <cmath>

#include "base/threads.hpp"
#include "kernels/cpu/task_queue.hpp"

namespace caffe::kernels::cpu {
namespace {

Grid ChooseGrid(int64_t rows, int64_t columns, int64_t depth, bool may_cut_depth, bool packed) {
  // In multiply-adds, for each element.
  const double pack_cost = packed ? 0.5 : 6;
  constexpr double kReadCost = 4;
  constexpr double kSumCost = 32;
  const int64_t width = PanelWidth();
  // A few rows take as long as reading b does.
  constexpr int64_t kFewRows = 16;
  const int threads = PartCount(std::max(rows, kFewRows) * columns, CeilDivide(depth, 16));
  Grid best;
  double least = HUGE_VAL;
  for (int d = 1;
       d <= (may_cut_depth ? std::min<int64_t>(threads, CeilDivide(depth, kDepthUnit)) : 1); ++d) {
    for (int c = 1; c * d <= threads; ++c) {
      const Grid grid = {threads / (c * d), c, d};
      const double m = CeilDivide(rows, grid.rows);
      const double n = CeilDivide(CeilDivide(columns, width), c) * width;
      const double k = CeilDivide(depth, d);
      const double cost =
          k * (m * n + pack_cost * n + kReadCost * m) + (d > 1 ? kSumCost * m * n : 0);
      if (cost < least) {
        least = cost;
        best = grid;
      }
    }
  }
  return best;
}

}  // namespace

Tasks::Tasks(const MatrixView& a, const RightFactor& b, Order order)
    : whole_{{0, a.rows.count()}, {0, b.view.columns.count()}, {0, a.columns.count()}, 0},
      height_(TileRows()),
      width_(PanelWidth()),
      grid_(ChooseGrid(whole_.rows.end, whole_.columns.end, whole_.depth.end, order == Order::kAny,
                       b.packed)),
      layers_(PartsOfSum(whole_.depth.end, kMostLayerDepth, grid_.depth)) {
  const int64_t rows = CeilDivide(whole_.rows.end, grid_.rows);
  const int64_t panels = CeilDivide(CeilDivide(whole_.columns.end, width_), grid_.columns);
  // Blocks are long in the direction that b's memory runs.
  const bool wide = order == Order::kAny && panels > 1 && b.view.columns.contiguous() && rows < 64;
  const int64_t depth = CeilDivide(whole_.depth.end, layers_);
  block_depth_ =
      RoundUp(CeilDivide(depth, CeilDivide(depth, wide ? kMostDepth / 4 : kMostDepth)), kDepthUnit);
  down_ = CeilDivide(rows, kBlockRows - 2 * height_);
  across_ = CeilDivide(panels, std::min(kBlockFloats / block_depth_, kMostBlockColumns) / width_);
  // Finer, to balance the threads. More pieces of the rows would each have to pack b.
  const int64_t most_down = b.packed ? rows / (6 * height_) : 0;
  while (threads() > 1 && down_ * across_ < kTasksPerThread) {
    if (!wide && across_ < panels / 4) {
      ++across_;
    } else if (down_ < most_down) {
      ++down_;
    } else {
      break;
    }
  }
  most_rows_ = CeilDivide(CeilDivide(rows, height_), down_) * height_;
  most_columns_ = CeilDivide(panels, across_) * width_;
}

Task Tasks::At(int64_t index) const {
  if (index >= count()) {
    return {};
  }
  const int cell = index / (down_ * across_);
  const int layer = cell / (grid_.rows * grid_.columns);
  return {whole_.rows.Piece(cell % grid_.rows, grid_.rows)
              .Piece(index / across_ % down_, down_, height_),
          whole_.columns.Piece(cell / grid_.rows % grid_.columns, grid_.columns, width_)
              .Piece(index % across_, across_, width_),
          whole_.depth.Piece(layer, layers_, kDepthUnit), layer};
}

}  // namespace caffe::kernels::cpu
