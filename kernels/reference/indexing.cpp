#include "kernels/indexing.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "base/threads.hpp"
#include "base/visit_type.hpp"
#include "kernels/reference/indices.hpp"
#include "kernels/reference/lines.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

Tensor Gather(const Context& context, const Tensor& x, const Tensor& indices) {
  const std::vector<int64_t> rows = CheckedIndices(indices, x.size(0), "index");
  const int64_t width = x.shape().count(1);
  const Tensor table = context.Plain(x);
  Tensor y = context.Empty(x.shape().With(0, indices.count()), x.type());
  VisitType(x.type(), [&](auto zero) {
    const auto* const from = table.data<decltype(zero)>();
    auto* const to = y.data<decltype(zero)>();
    ParallelFor(indices.count(), width, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        std::copy_n(from + rows[i] * width, width, to + i * width);
      }
    });
  });
  return y;
}

Tensor ScatterAdd(const Context& context, const Tensor& dy, const Tensor& indices, int64_t rows) {
  const int64_t width = dy.shape().count(1);
  const Tensor terms = context.Plain(dy);
  Tensor dx = context.Zeros(dy.shape().With(0, rows), dy.type());
  // The terms go by the row that they add to, so that one row of doubles holds the sums.
  const std::vector<int64_t> targets = CheckedIndices(indices, rows, "index");
  std::vector<int64_t> order(targets.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t a, int64_t b) { return targets[a] < targets[b]; });
  VisitReal(dy.type(), [&](auto zero) {
    using T = decltype(zero);
    std::vector<double> sums;
    for (auto next = order.begin(); next != order.end();) {
      const int64_t row = targets[*next];
      sums.assign(width, 0);
      for (; next != order.end() && targets[*next] == row; ++next) {
        std::transform(sums.begin(), sums.end(), terms.data<T>() + *next * width, sums.begin(),
                       std::plus());
      }
      std::copy(sums.begin(), sums.end(), dx.data<T>() + row * width);
    }
  });
  return dx;
}

Maximum TopK(const Context& context, const Tensor& x, int axis, int64_t k) {
  const Tensor plain = context.Plain(x);
  const Shape shape = x.shape().With(axis, k);
  Maximum best = {context.Empty(shape, x.type()), context.Empty(shape, ElementType::kInt32)};
  const Lines from(x.shape(), axis);
  const Lines to(shape, axis);
  VisitReal(x.type(), [&](auto zero) {
    using T = decltype(zero);
    T* const values = best.value.data<T>();
    auto* const choices = best.choice.data<int32_t>();
    ParallelFor(from.count, from.length, [&](int64_t begin, int64_t end) {
      std::vector<std::pair<T, int32_t>> ranking(from.length);
      for (int64_t line = begin; line < end; ++line) {
        const T* const first = plain.data<T>() + from.Start(line);
        for (int32_t i = 0; i < from.length; ++i) {
          ranking[i] = {std::fmax(first[i * from.step], -HUGE_VALF), i};
        }
        std::partial_sort(ranking.begin(), ranking.begin() + k, ranking.end(), std::greater());
        for (int64_t i = 0; i < k; ++i) {
          const int64_t at = to.Start(line) + i * to.step;
          choices[at] = ranking[i].second;
          values[at] = first[choices[at] * from.step];
        }
      }
    });
  });
  return best;
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(Gather);
DOPPIO_REFERENCE_KERNEL(ScatterAdd);
DOPPIO_REFERENCE_KERNEL(TopK);

}  // namespace caffe::kernels
