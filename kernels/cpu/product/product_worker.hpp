#pragma once

#include "kernels/cpu/product/right_blocks.hpp"

namespace caffe::kernels::cpu {

// Where the results of a task go.
struct TaskResults {
  Finish finish;  // For the task's first column.
  const Axes& rows;
  int64_t first_row;    // Of those, the task's first.
  bool cached = false;  // Whether that memory is this thread's own, and needs no fetching.
};

// Runs tasks of a product on the calling thread.
class ProductWorker {
 public:
  // All of these outlive it. `zeros` may be null.
  ProductWorker(const Context& context, const MatrixView& a, const LeftZeros* zeros,
                const RightFactor& b, const Tasks& tasks);

  // `next` is the task that is likely to follow.
  void Run(const Task& task, const Task& next, const TaskResults& results);

 private:
  RightBlocks::Block BlockAt(const Task& task, int64_t depth) const;
  void SumApart(BlockProduct* product);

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

}  // namespace caffe::kernels::cpu
