#include "kernels/cpu/matrix_product.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/threads.hpp"
#include "kernels/cpu/partition.hpp"
#include "kernels/cpu/task_queue.hpp"

namespace caffe::kernels::cpu {
namespace {

// A packed block of b stays in the second-level cache, beside the next one, while rows of a pass.
constexpr int64_t kBlockFloats = 32 * 1024;
constexpr int64_t kMostBlockColumns = 1024;
constexpr int64_t kBlockRows = 128 * kTileRows;

// How many pieces each dimension is cut into, one piece of the whole for each thread.
struct Grid {
  int rows = 1;
  int columns = 1;
  int depth = 1;
};

Grid ChooseGrid(int64_t rows, int64_t columns, int64_t depth, bool may_cut_depth, bool packed) {
  // In multiply-adds, for each element.
  const double pack_cost = packed ? 0.5 : 6;
  constexpr double kReadCost = 4;
  constexpr double kSumCost = 32;
  const int64_t width = PanelWidth();
  const int threads = PartCount(rows * columns, CeilDivide(depth, 16));
  Grid best;
  double least = HUGE_VAL;
  for (int d = 1;
       d <= (may_cut_depth ? std::min<int64_t>(threads, CeilDivide(depth, kDepthPerFetch)) : 1);
       ++d) {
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

BlockProduct::Source SourceOf(const MatrixView& a) {
  if (a.rows.contiguous() && a.columns.step() > kLineFloats) {
    return BlockProduct::kTransposed;
  }
  // The patches of a few planes overlap so much that they are always at hand.
  return a.columns.step() == 1 && a.rows.step() >= kLineFloats ? BlockProduct::kRows
                                                               : BlockProduct::kCached;
}

// A part of the result, over a range of the depth.
struct Task {
  Span rows;
  Span columns;
  Span depth;
  int layer;  // Which of the grid's cuts of the depth that is.
};

// The tasks of a product: each cell of the grid is cut into the same number.
class Tasks {
 public:
  Tasks(const MatrixView& a, const RightFactor& b, bool may_cut_depth)
      : whole_{{0, a.rows.count()}, {0, b.view.columns.count()}, {0, a.columns.count()}, 0},
        width_(PanelWidth()),
        grid_(ChooseGrid(whole_.rows.end, whole_.columns.end, whole_.depth.end, may_cut_depth,
                         false)) {
    // A cut of the depth changes the order of the sums, so it must not depend on the packing.
    if (b.packed && grid_.depth == 1) {
      grid_ = ChooseGrid(whole_.rows.end, whole_.columns.end, whole_.depth.end, false, true);
    }
    const int64_t rows = CeilDivide(whole_.rows.end, grid_.rows);
    const int64_t panels = CeilDivide(CeilDivide(whole_.columns.end, width_), grid_.columns);
    // Blocks are long in the direction that b's memory runs.
    const bool wide = !b.packed && panels > 1 && b.view.columns.contiguous() && rows < 64;
    block_depth_ =
        RoundUp(std::min(wide ? kMostDepth / 4 : kMostDepth, whole_.depth.end), kDepthPerFetch);
    down_ = CeilDivide(rows, kBlockRows);
    across_ = CeilDivide(panels, std::min(kBlockFloats / block_depth_, kMostBlockColumns) / width_);
    // Finer, to balance the threads. More pieces of the rows would each have to pack b.
    const int64_t most_down = b.packed ? rows / (8 * kTileRows) : 0;
    while (threads() > 1 && down_ * across_ < kTasksPerThread) {
      if (!wide && across_ < panels / 4) {
        ++across_;
      } else if (down_ < most_down) {
        ++down_;
      } else {
        break;
      }
    }
  }

  int threads() const { return grid_.rows * grid_.columns * grid_.depth; }
  int layers() const { return grid_.depth; }
  int64_t count() const { return threads() * down_ * across_; }
  int64_t block_depth() const { return block_depth_; }

  // Empty past the last.
  Task At(int64_t index) const {
    if (index >= count()) {
      return {};
    }
    const int cell = index / (down_ * across_);
    const int layer = cell / (grid_.rows * grid_.columns);
    return {whole_.rows.Piece(cell % grid_.rows, grid_.rows)
                .Piece(index / across_ % down_, down_, kTileRows),
            whole_.columns.Piece(cell / grid_.rows % grid_.columns, grid_.columns, width_)
                .Piece(index % across_, across_, width_),
            whole_.depth.Piece(layer, grid_.depth, kDepthPerFetch), layer};
  }

 private:
  Task whole_;
  int64_t width_;
  Grid grid_;
  int64_t block_depth_;
  int64_t down_;
  int64_t across_;
};

// What one thread needs to run tasks.
class Worker {
 public:
  Worker(const Context& context, const MatrixView& a, const RightFactor& b, int64_t block_depth)
      : a_(a),
        b_(b),
        block_depth_(block_depth),
        scratch_(context.Empty({b.packed ? 0 : kBlockFloats}, ElementType::kFloat32)) {}

  // `next` is the task that is likely to follow.
  void Run(const Task& task, const Task& next, const MatrixView& result, const Finish& finish) {
    if (task.rows.size() == 0 || task.columns.size() == 0) {
      return;
    }
    a_.rows.Offsets(task.rows.begin, task.rows.size(), a_rows_);
    result.rows.Offsets(task.rows.begin, task.rows.size(), result_rows_);
    const int64_t column = task.columns.begin;
    for (int64_t i = 0, blocks = BlockCount(task); i < blocks; ++i) {
      const Block block = BlockOf(task, i);
      const bool last = i == blocks - 1;
      a_.columns.Offsets(block.depth.begin, block.depth.size(), a_columns_);
      BlockProduct product = {{a_.data, a_rows_, task.rows.size(), a_columns_, block.depth.size()},
                              Panels(block),
                              task.columns.size(),
                              result.data + column,
                              result_rows_};
      product.accumulate = i > 0;
      product.finish = last ? finish.From(column, column) : Finish();
      product.source = SourceOf(a_);
      product.in_runs = a_.columns.HasRunsOf(kDepthPerFetch);
      product.upcoming = lines_;
      product.upcoming_count = ListLines(last ? BlockOf(next, 0) : BlockOf(task, i + 1));
      product.words = b_.words;
      MultiplyBlock(product);
    }
  }

 private:
  // Of b.
  struct Block {
    Span columns;
    Span depth;
  };

  int64_t BlockCount(const Task& task) const {
    return std::max<int64_t>(CeilDivide(task.depth.size(), block_depth_), 1);
  }
  Block BlockOf(const Task& task, int64_t index) const {
    return {task.columns, task.depth.Piece(index, BlockCount(task), kDepthPerFetch)};
  }

  Gathered Gather(const Block& block) {
    b_.view.rows.Offsets(block.depth.begin, block.depth.size(), b_rows_);
    b_.view.columns.Offsets(block.columns.begin, block.columns.size(), b_columns_);
    return {b_.view.data, b_rows_, block.depth.size(), b_columns_, block.columns.size()};
  }

  PackedPanels InPlace(const Block& block) const {
    const int64_t depth = b_.view.rows.count();
    return {b_.view.data + block.columns.begin * depth + block.depth.begin * PanelWidth(), depth};
  }

  PackedPanels Panels(const Block& block) {
    if (b_.packed) {
      return InPlace(block);
    }
    PackPanels(Gather(block), scratch_.data<float>());
    return {scratch_.data<float>(), block.depth.size()};
  }

  // Lists the cache lines of a block, if it lies in runs, and returns their number.
  int64_t ListLines(const Block& block) {
    const float** line = lines_;
    const auto list = [&](const float* run, int64_t length) {
      for (int64_t i = 0; i < length && length >= kLineFloats; i += kLineFloats) {
        *line++ = run + i;
      }
    };
    if (b_.packed) {
      const PackedPanels panels = InPlace(block);
      for (int64_t column = 0, width = PanelWidth(); column < block.columns.size();
           column += width) {
        list(panels.data + column * panels.depth, block.depth.size() * width);
      }
    } else if (b_.view.rows.contiguous() || b_.view.columns.contiguous()) {
      Gathered b = Gather(block);
      if (b_.view.rows.contiguous()) {
        b = {b.data, b.column_offsets, b.columns, b.row_offsets, b.rows};
      }
      for (int64_t run = 0; run < b.rows && b.columns > 0; ++run) {
        list(b.data + b.row_offsets[run] + b.column_offsets[0], b.columns);
      }
    }
    std::fill_n(line, kMostFetches, a_.data);
    return line - lines_;
  }

  const MatrixView& a_;
  const RightFactor& b_;
  int64_t block_depth_;
  Tensor scratch_;
  int64_t a_rows_[kBlockRows];
  int64_t a_columns_[kMostDepth];
  int64_t b_rows_[kMostDepth];
  int64_t b_columns_[kMostBlockColumns];
  int64_t result_rows_[kBlockRows];
  const float* lines_[2 * kBlockFloats / kLineFloats + kMostFetches];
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

void MultiplyViews(const Context& context, const MatrixView& a, const RightFactor& b,
                   const MatrixView& result, const Finish& finish) {
  const Tasks tasks(a, b, finish.empty());
  const int64_t rows = result.rows.count();
  const int64_t columns = result.columns.count();
  const Tensor partials = tasks.layers() == 1 ? Tensor()
                                              : context.Empty({tasks.layers() - 1, rows, columns},
                                                              ElementType::kFloat32);
  const auto target = [&](int layer) {
    return layer == 0 ? result
                      : MatrixView{partials.data<float>() + (layer - 1) * rows * columns,
                                   {rows, columns},
                                   {columns, 1}};
  };
  TaskQueue queue(tasks.threads(), tasks.count());
  ParallelParts(tasks.threads(), tasks.threads(),
                [&](int thread, int64_t /*begin*/, int64_t /*end*/) {
                  Worker worker(context, a, b, tasks.block_depth());
                  queue.Work(thread, [&](int64_t index) {
                    const Task task = tasks.At(index);
                    worker.Run(task, tasks.At(index + 1), target(task.layer), finish);
                  });
                });
  if (partials.defined()) {
    AddPartials(partials, result);
  }
}

}  // namespace caffe::kernels::cpu
