#include "kernels/cpu/product/product_worker.hpp"

#include <algorithm>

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

}  // namespace

ProductWorker::ProductWorker(const Context& context, const MatrixView& a, const LeftZeros* zeros,
                             const RightFactor& b, const Tasks& tasks)
    : context_(context),
      a_(a),
      zeros_(zeros),
      words_(b.words),
      tasks_(tasks),
      blocks_(context, b) {}

void ProductWorker::Run(const Task& task, const Task& next, const TaskResults& results) {
  if (task.rows.size() == 0 || task.columns.size() == 0) {
    return;
  }
  a_.rows.Offsets(task.rows.begin, task.rows.size(), a_rows_);
  results.rows.Offsets(results.first_row, task.rows.size(), result_rows_);
  const Finish& finish = results.finish;
  BlockProduct product = {{a_.data, a_rows_, task.rows.size(), a_columns_, 0},
                          {},
                          task.columns.size(),
                          finish.floats,
                          result_rows_};
  product.finish_offsets = result_rows_;
  product.source = SourceOf(a_);
  product.words = words_;
  product.fetches_results = !results.cached;
  if (finish.floats == nullptr && task.depth.size() > tasks_.block_depth()) {
    SumApart(&product);
  }
  for (RightBlocks::Block block = BlockAt(task, task.depth.begin); block.depth.size() > 0;) {
    const RightBlocks::Block after = BlockAt(task, block.depth.end);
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

RightBlocks::Block ProductWorker::BlockAt(const Task& task, int64_t depth) const {
  return {task.columns, {depth, std::min(depth + tasks_.block_depth(), task.depth.end)}};
}

// For a result that has no floats to hold the sums so far.
void ProductWorker::SumApart(BlockProduct* product) {
  if (!sums_.defined()) {
    sums_ = context_.Empty({tasks_.most_rows(), tasks_.most_columns()}, ElementType::kFloat32);
    Axes(sums_.size(0), sums_.size(1)).Offsets(0, sums_.size(0), sum_rows_);
  }
  product->sums = sums_.data<float>();
  product->sum_offsets = sum_rows_;
}

}  // namespace caffe::kernels::cpu
