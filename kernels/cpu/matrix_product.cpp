#include "kernels/cpu/matrix_product.hpp"

#include <algorithm>
#include <functional>

#include "base/threads.hpp"
#include "kernels/cpu/product_tasks.hpp"
#include "kernels/cpu/row_dots.hpp"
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

// The first layer of the depth is summed in the result itself.
Shape PartialsShape(const Tasks& tasks, int64_t rows, int64_t columns) {
  return {tasks.layers() - 1, rows, columns};
}

// Adds each matrix of `partials`, (count, rows, columns), to `result`, and finishes it.
void AddPartials(const Tensor& partials, const MatrixView& result, const Finish& finish) {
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
      if (!finish.empty()) {
        FinishRow(finish.From(0, offset), columns, sum);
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
                                              : context.Empty(PartialsShape(tasks, rows, columns),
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
                    worker.Run(task, tasks.At(index + 1), target(task.layer),
                               partials.defined() ? Finish() : finish);
                  });
                });
  if (partials.defined()) {
    AddPartials(partials, result, finish);
  }
}

size_t ProductScratchBytes(int64_t rows, int64_t columns, int64_t depth, bool finishes) {
  const Tasks tasks({nullptr, {rows, depth}, {depth, 1}},
                    {{nullptr, {depth, columns}, {columns, 1}}}, !finishes);
  return (tasks.threads() * kBlockFloats + PartialsShape(tasks, rows, columns).count()) *
         sizeof(float);
}

}  // namespace caffe::kernels::cpu
