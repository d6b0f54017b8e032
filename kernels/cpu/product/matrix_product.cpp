#include "kernels/cpu/product/matrix_product.hpp"

#include <algorithm>
#include <functional>

#include "base/threads.hpp"
#include "kernels/cpu/product/product_worker.hpp"
#include "kernels/cpu/task_queue.hpp"

namespace caffe::kernels::cpu {
namespace {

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
  const Axes sum_rows = partials.defined() ? Axes(rows, columns) : result_rows;
  TaskQueue queue(tasks.threads(), tasks.count());
  ParallelParts(
      tasks.threads(), tasks.threads(), [&](int thread, int64_t /*begin*/, int64_t /*end*/) {
        ProductWorker worker(context, a, zeros, b, tasks);
        queue.Work(thread, [&](int64_t index) {
          const Task task = tasks.At(index);
          const Finish whole = partials.defined()
                                   ? Finish{partials.data<float>() + task.layer * rows * columns}
                                   : finish;
          worker.Run(task, tasks.At(index + 1),
                     {whole.From(task.columns.begin), sum_rows, task.rows.begin});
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
