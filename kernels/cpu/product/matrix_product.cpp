#include "kernels/cpu/product/matrix_product.hpp"

#include <algorithm>
#include <functional>

#include "base/threads.hpp"
#include "kernels/cpu/product/product_tasks.hpp"
#include "kernels/cpu/task_queue.hpp"

namespace caffe::kernels::cpu {
namespace {

BlockProduct::Source SourceOf(const MatrixView& a) {
  if (a.rows.contiguous() && a.columns.step() > kLineFloats) {
    return BlockProduct::kTransposed;
  }
  // The patches of a few planes overlap so much that they are always at hand.
  return a.columns.step() == 1 && a.rows.step() >= kLineFloats ? BlockProduct::kRows
                                                               : BlockProduct::kCached;
}

// Of b.
struct Block {
  Span columns;
  Span depth;
};

// The blocks of the right factor, as one thread reads them.
class RightBlocks {
 public:
  RightBlocks(const Context& context, const RightFactor& b)
      : b_(b),
        scratch_(b.packed ? Tensor() : context.Empty({kBlockFloats}, ElementType::kFloat32)) {}

  PackedPanels Panels(const Block& block) {
    if (b_.packed) {
      return InPlace(block);
    }
    PackPanels(Gather(block), scratch_.data<float>());
    return {scratch_.data<float>(), block.depth.size()};
  }

  // None, unless the block lies in runs.
  UpcomingLines Lines(const Block& block) {
    if (block.columns.size() == 0) {
      return {};
    }
    if (b_.packed) {
      const PackedPanels panels = InPlace(block);
      const int64_t width = PanelWidth();
      const Shape shape = {CeilDivide(block.columns.size(), width),
                           CeilDivide(block.depth.size() * width, kLineFloats)};
      if (std::exchange(listed_, shape) != shape) {
        Axes(shape[0], width * panels.depth)
            .Then(shape[1], kLineFloats)
            .Offsets(0, shape.count(), lines_);
        std::fill_n(lines_ + shape.count(), kMostFetches, 0);
      }
      return {panels.data, lines_, shape[0] * shape[1]};
    }
    if (!b_.view.rows.contiguous() && !b_.view.columns.contiguous()) {
      return {};
    }
    Gathered b = Gather(block);
    if (b_.view.rows.contiguous()) {
      b = {b.data, b.column_offsets, b.columns, b.row_offsets, b.rows};
    }
    int64_t* line = lines_;
    for (int64_t run = 0; run < b.rows && b.columns >= kLineFloats; ++run) {
      for (int64_t i = 0, start = b.row_offsets[run]; i < b.columns; i += kLineFloats) {
        *line++ = start + i;
      }
    }
    std::fill_n(line, kMostFetches, 0);
    return {b.data + b.column_offsets[0], lines_, line - lines_};
  }

 private:
  Gathered Gather(const Block& block) {
    b_.view.rows.Offsets(block.depth.begin, block.depth.size(), rows_);
    b_.view.columns.Offsets(block.columns.begin, block.columns.size(), columns_);
    return {b_.view.data, rows_, block.depth.size(), columns_, block.columns.size()};
  }

  PackedPanels InPlace(const Block& block) const {
    const int64_t depth = b_.view.rows.count();
    return {b_.view.data + block.columns.begin * depth + block.depth.begin * PanelWidth(), depth};
  }

  const RightFactor& b_;
  Tensor scratch_;
  Shape listed_;  // Of the packed block that `lines_` is for: its panels, and the lines of each.
  int64_t rows_[kMostDepth];
  int64_t columns_[kMostBlockColumns];
  int64_t lines_[2 * kBlockFloats / kLineFloats + kMostFetches];
};

BlockProduct RowsOf(BlockProduct product, Span rows) {
  product.a.row_offsets += rows.begin;
  product.a.rows = rows.size();
  product.sum_offsets += rows.begin;
  product.finish_offsets += rows.begin;
  return product;
}

// MultiplyBlock for these rows and this depth of the whole product. Rows of zeros only start their
// sums or finish them.
void MultiplyAroundZeros(const BlockProduct& product, Span rows, Span depth,
                         const LeftZeros& zeros) {
  // Of the block's rows, each as long as can be. They are of zeros and of others in turn.
  Span runs[kBlockRows + 1];
  runs[0] = {0, 0};
  int count = 1;
  int64_t other_rows = 0;
  for (int64_t row = rows.begin; row < rows.end;) {
    const int64_t band = row / zeros.band_rows;
    const int64_t end = std::min((band + 1) * zeros.band_rows, rows.end);
    const bool is_zero = zeros.fill(band, depth);
    if (is_zero != (count % 2 == 1)) {
      runs[count++].begin = row - rows.begin;
    }
    runs[count - 1].end = end - rows.begin;
    other_rows += is_zero ? 0 : end - row;
    row = end;
  }
  int64_t rows_done = 0;
  for (int i = 0; i < count; ++i) {
    BlockProduct part = RowsOf(product, runs[i]);
    if (i % 2 == 1) {  // Each fetches its share of the upcoming lines.
      const int64_t first = product.upcoming.count * rows_done / other_rows;
      rows_done += runs[i].size();
      part.upcoming.offsets += first;
      part.upcoming.count = product.upcoming.count * rows_done / other_rows - first;
      MultiplyBlock(part);
    } else if (runs[i].size() > 0 && (!product.accumulate || product.finish != nullptr)) {
      part.a.columns = 0;
      part.upcoming = {};
      MultiplyBlock(part);
    }
  }
}

// What one thread needs to run tasks.
class Worker {
 public:
  Worker(const Context& context, const MatrixView& a, const LeftZeros* zeros, const RightFactor& b,
         const Tasks& tasks)
      : context_(context),
        a_(a),
        zeros_(zeros),
        words_(b.words),
        tasks_(tasks),
        blocks_(context, b) {}

  // `next` is the task that is likely to follow.
  void Run(const Task& task, const Task& next, const Finish& whole, const Axes& result_rows) {
    if (task.rows.size() == 0 || task.columns.size() == 0) {
      return;
    }
    a_.rows.Offsets(task.rows.begin, task.rows.size(), a_rows_);
    result_rows.Offsets(task.rows.begin, task.rows.size(), result_rows_);
    const Finish finish = whole.From(task.columns.begin);
    BlockProduct product = {{a_.data, a_rows_, task.rows.size(), a_columns_, 0},
                            {},
                            task.columns.size(),
                            finish.floats,
                            result_rows_};
    product.finish_offsets = result_rows_;
    product.source = SourceOf(a_);
    product.words = words_;
    if (finish.floats == nullptr && task.depth.size() > tasks_.block_depth()) {
      SumApart(&product);
    }
    for (Block block = BlockAt(task, task.depth.begin); block.depth.size() > 0;) {
      const Block after = BlockAt(task, block.depth.end);
      const bool last = after.depth.size() == 0;
      a_.columns.Offsets(block.depth.begin, block.depth.size(), a_columns_);
      product.a.columns = block.depth.size();
      product.b = blocks_.Panels(block);
      product.finish = last && !finish.is_plain() ? &finish : nullptr;
      product.upcoming = blocks_.Lines(last ? BlockAt(next, next.depth.begin) : after);
      zeros_ == nullptr ? MultiplyBlock(product)
                        : MultiplyAroundZeros(product, task.rows, block.depth, *zeros_);
      product.accumulate = true;
      block = after;
    }
  }

 private:
  Block BlockAt(const Task& task, int64_t depth) const {
    return {task.columns, {depth, std::min(depth + tasks_.block_depth(), task.depth.end)}};
  }

  // For a result that has no floats to hold the sums so far.
  void SumApart(BlockProduct* product) {
    if (!sums_.defined()) {
      sums_ = context_.Empty({tasks_.most_rows(), tasks_.most_columns()}, ElementType::kFloat32);
      Axes(sums_.size(0), sums_.size(1)).Offsets(0, sums_.size(0), sum_rows_);
    }
    product->sums = sums_.data<float>();
    product->sum_offsets = sum_rows_;
  }

  const Context& context_;
  const MatrixView& a_;
  const LeftZeros* zeros_;
  Words words_;
  const Tasks& tasks_;
  RightBlocks blocks_;
  Tensor sums_;
  int64_t a_rows_[kBlockRows];
  int64_t a_columns_[kMostDepth];
  int64_t result_rows_[kBlockRows];
  int64_t sum_rows_[kBlockRows];
};

Shape PartialsShape(const Tasks& tasks, int64_t rows, int64_t columns) {
  return {tasks.layers() > 1 ? tasks.layers() : 0, rows, columns};
}

// Adds up the matrices of `partials`, (count, rows, columns), and finishes the sum.
void AddPartials(const Tensor& partials, const Finish& finish, const Axes& result_rows) {
  const int64_t rows = partials.size(1);
  const int64_t columns = partials.size(2);
  ParallelFor(rows, columns * partials.size(0), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      float* const sum = partials.data<float>() + row * columns;
      for (int64_t part = 1; part < partials.size(0); ++part) {
        std::transform(sum, sum + columns, sum + part * rows * columns, sum, std::plus());
      }
      int64_t offset = 0;
      result_rows.Offsets(row, 1, &offset);
      FinishRow(finish, sum, columns, offset);
    }
  });
}

}  // namespace

void MultiplyViews(const Context& context, const MatrixView& a, const RightFactor& b,
                   const Finish& finish, const Axes& result_rows, Order order,
                   const LeftZeros* zeros) {
  const Tasks tasks(a, b, order);
  const int64_t rows = a.rows.count();
  const int64_t columns = b.view.columns.count();
  const Tensor partials = tasks.layers() == 1 ? Tensor()
                                              : context.Empty(PartialsShape(tasks, rows, columns),
                                                              ElementType::kFloat32);
  TaskQueue queue(tasks.threads(), tasks.count());
  ParallelParts(
      tasks.threads(), tasks.threads(), [&](int thread, int64_t /*begin*/, int64_t /*end*/) {
        Worker worker(context, a, zeros, b, tasks);
        queue.Work(thread, [&](int64_t index) {
          const Task task = tasks.At(index);
          if (partials.defined()) {
            worker.Run(task, tasks.At(index + 1),
                       {partials.data<float>() + task.layer * rows * columns}, {rows, columns});
          } else {
            worker.Run(task, tasks.At(index + 1), finish, result_rows);
          }
        });
      });
  if (partials.defined()) {
    AddPartials(partials, finish, result_rows);
  }
}

size_t ProductScratchBytes(int64_t rows, int64_t columns, int64_t depth, Order order) {
  const Tasks tasks({nullptr, {rows, depth}, {depth, 1}},
                    {{nullptr, {depth, columns}, {columns, 1}}}, order);
  return (tasks.threads() * kBlockFloats + PartialsShape(tasks, rows, columns).count()) *
         sizeof(float);
}

}  // namespace caffe::kernels::cpu
