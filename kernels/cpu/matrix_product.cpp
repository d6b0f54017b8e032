#include "kernels/cpu/matrix_product.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/threads.hpp"
#include "kernels/cpu/block_product.hpp"
#include "kernels/cpu/partition.hpp"

namespace caffe::kernels::cpu {
namespace {

// A packed block of b stays in the second-level cache, beside the next one, while rows of a pass.
constexpr int64_t kBlockFloats = 32 * 1024;
constexpr int64_t kBlockDepth = kMostDepth;
constexpr int64_t kMostBlockColumns = 1024;
constexpr int64_t kBlockRows = 128 * kTileRows;

// How many pieces each dimension is cut into, one piece of the whole for each thread.
struct Grid {
  int rows = 1;
  int columns = 1;
  int depth = 1;
};

Grid ChooseGrid(int64_t rows, int64_t columns, int64_t depth, bool may_cut_depth) {
  // In multiply-adds, for each element.
  constexpr double kPackCost = 6;
  constexpr double kReadCost = 4;
  constexpr double kSumCost = 32;
  const int64_t width = PanelWidth();
  const int threads = PartCount(rows * columns, CeilDivide(depth, 16));
  Grid best;
  double least = HUGE_VAL;
  for (int d = 1; d <= (may_cut_depth ? std::min<int64_t>(threads, depth) : 1); ++d) {
    for (int c = 1; c * d <= threads; ++c) {
      const Grid grid = {threads / (c * d), c, d};
      const double m = CeilDivide(rows, grid.rows);
      const double n = CeilDivide(CeilDivide(columns, width), c) * width;
      const double k = CeilDivide(depth, d);
      const double cost =
          k * (m * n + kPackCost * n + kReadCost * m) + (d > 1 ? kSumCost * m * n : 0);
      if (cost < least) {
        least = cost;
        best = grid;
      }
    }
  }
  return best;
}

BlockProduct::Source SourceOf(const MatrixView& a) {
  if (a.rows.contiguous() && a.columns.step() > kLineFloats) {
    return BlockProduct::kTransposed;
  }
  // The patches of a few planes overlap so much that they are always at hand.
  return a.columns.step() == 1 && a.rows.step() >= kLineFloats ? BlockProduct::kRows
                                                               : BlockProduct::kCached;
}

// One thread's share of a product.
class Share {
 public:
  Share(const Context& context, const MatrixView& a, const MatrixView& b, const MatrixView& result,
        const Finish& finish)
      : a_(a),
        b_(b),
        result_(result),
        finish_(finish),
        panels_(context.Empty({kBlockFloats}, ElementType::kFloat32)) {}

  void Multiply(Span rows, Span columns, Span depth) {
    const int64_t width = PanelWidth();
    // Blocks are long in the direction that b's memory runs.
    const bool wide = b_.columns.contiguous() && rows.size() < 64;
    const int64_t most_depth = std::min(wide ? kBlockDepth / 4 : kBlockDepth, depth.size());
    const int64_t most_columns =
        std::min(kBlockFloats / RoundUp(most_depth, 4) / width * width, kMostBlockColumns);
    rows.ForPieces(kBlockRows, kTileRows, [&](Span block_rows) {
      a_.rows.Offsets(block_rows.begin, block_rows.size(), a_rows_);
      result_.rows.Offsets(block_rows.begin, block_rows.size(), result_rows_);
      // Each block waits its turn until the next is known, so that it can prefetch it.
      Block waiting = {};
      columns.ForPieces(most_columns, width, [&](Span block_columns) {
        depth.ForPieces(RoundUp(most_depth, 4), 4, [&](Span block_depth) {
          const Block next = {block_columns, block_depth};
          Run(block_rows.size(), waiting, depth, next);
          waiting = next;
        });
      });
      Run(block_rows.size(), waiting, depth, {});
    });
  }

 private:
  struct Block {
    Span columns;
    Span depth;
  };

  void Run(int64_t rows, const Block& block, Span whole_depth, const Block& next) {
    const int64_t depth = block.depth.size();
    if (depth == 0) {
      return;
    }
    a_.columns.Offsets(block.depth.begin, depth, a_columns_);
    PackPanels(BlockOfB(block), panels_.data<float>());
    const int64_t column = block.columns.begin;
    MultiplyBlock({{a_.data, a_rows_, rows, a_columns_, depth},
                   panels_.data<float>(),
                   block.columns.size(),
                   result_.data + column,
                   result_rows_,
                   block.depth.begin != whole_depth.begin,
                   block.depth.end == whole_depth.end ? finish_.From(column, column) : Finish(),
                   SourceOf(a_),
                   lines_,
                   ListLines(next)});
  }

  Gathered BlockOfB(const Block& block) {
    b_.rows.Offsets(block.depth.begin, block.depth.size(), b_rows_);
    b_.columns.Offsets(block.columns.begin, block.columns.size(), b_columns_);
    return {b_.data, b_rows_, block.depth.size(), b_columns_, block.columns.size()};
  }

  // Lists the cache lines of a block of b, if it lies in runs, and returns their number.
  int64_t ListLines(const Block& block) {
    Gathered b = BlockOfB(block);
    if (b_.rows.contiguous()) {
      b = {b.data, b.column_offsets, b.columns, b.row_offsets, b.rows};
    } else if (!b_.columns.contiguous()) {
      return 0;
    }
    const float** line = lines_;
    for (int64_t run = 0; run < b.rows && b.columns >= kLineFloats; ++run) {
      for (int64_t i = 0; i < b.columns; i += kLineFloats) {
        *line++ = b.data + b.row_offsets[run] + b.column_offsets[i];
      }
    }
    return line - lines_;
  }

  const MatrixView& a_;
  const MatrixView& b_;
  const MatrixView& result_;
  const Finish& finish_;
  Tensor panels_;
  int64_t a_rows_[kBlockRows];
  int64_t a_columns_[kBlockDepth];
  int64_t b_rows_[kBlockDepth];
  int64_t b_columns_[kMostBlockColumns];
  int64_t result_rows_[kBlockRows];
  const float* lines_[2 * kBlockFloats / kLineFloats];
};

// Adds each matrix of `partials`, (count, rows, columns), to `result`.
void AddPartials(const Tensor& partials, const MatrixView& result) {
  const int64_t rows = partials.size(1);
  const int64_t columns = partials.size(2);
  ParallelFor(rows, columns * partials.size(0), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      int64_t offset = 0;
      result.rows.Offsets(row, 1, &offset);
      float* const sum = result.data + offset;
      for (int64_t part = 0; part < partials.size(0); ++part) {
        std::transform(sum, sum + columns, partials.data<float>() + (part * rows + row) * columns,
                       sum, std::plus());
      }
    }
  });
}

}  // namespace

void MultiplyViews(const Context& context, const MatrixView& a, const MatrixView& b,
                   const MatrixView& result, const Finish& finish) {
  const Span rows = {0, a.rows.count()};
  const Span columns = {0, b.columns.count()};
  const Span depth = {0, a.columns.count()};
  const Grid grid = ChooseGrid(rows.end, columns.end, depth.end, finish.empty());
  const Tensor partials = grid.depth == 1 ? Tensor()
                                          : context.Empty({grid.depth - 1, rows.end, columns.end},
                                                          ElementType::kFloat32);
  const int parts = grid.rows * grid.columns * grid.depth;
  ParallelParts(parts, parts, [&](int part, int64_t /*begin*/, int64_t /*end*/) {
    const int layer = part / (grid.rows * grid.columns);
    const MatrixView target =
        layer == 0 ? result
                   : MatrixView{partials.data<float>() + (layer - 1) * rows.end * columns.end,
                                {rows.end, columns.end},
                                {columns.end, 1}};
    Share(context, a, b, target, finish)
        .Multiply(rows.Piece(part % grid.rows, grid.rows),
                  columns.Piece(part / grid.rows % grid.columns, grid.columns, PanelWidth()),
                  depth.Piece(layer, grid.depth));
  });
  if (partials.defined()) {
    AddPartials(partials, result);
  }
}

}  // namespace caffe::kernels::cpu
