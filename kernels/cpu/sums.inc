// Sums whose rounding error stays small for any number of terms. Include it in place of lanes.inc.
#include <algorithm>
#include <array>
#include <functional>

#include "base/threads.hpp"
#include "kernels/cpu/lanes.inc"
#include "kernels/cpu/partition.hpp"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {

// The most terms that are added one after another.
constexpr int64_t kLongestRun = 256;

template <typename V, typename Term>
V SumOfHalves(V zero, Span span, Term term);

// The sum of term(i) over `span`, lane by lane. A long span is summed as its two halves.
template <typename V, typename Term>
HWY_INLINE V PairwiseSum(V zero, Span span, const Term& term) {
  if (HWY_UNLIKELY(span.size() > kLongestRun)) {
    return SumOfHalves(zero, span, term);
  }
  V even = zero;
  V odd = V();  // With two sums, each waits half as long.
  int64_t i = span.begin;
  for (; i + 2 <= span.end; i += 2) {
    even = even + term(i);
    odd = odd + term(i + 1);
  }
  return (i < span.end ? even + term(i) : even) + odd;
}

template <typename V, typename Term>
HWY_NOINLINE V SumOfHalves(V zero, Span span, Term term) {
  return PairwiseSum(zero, span.Piece(0, 2), term) + PairwiseSum(zero, span.Piece(1, 2), term);
}

// The sum of all lanes of term(zero, start), which is called as ForLanes calls its body.
template <typename Term>
HWY_INLINE float LineSum(int64_t length, const Term& term) {
  const int64_t vectors = length / Wide::kLanes;
  const auto vector = [=](int64_t i) HWY_ATTR { return term(Wide(), i * Wide::kLanes); };
  float sum = PairwiseSum(Wide(), {0, vectors}, vector).Sum();
  ForLanes(length % Wide::kLanes, [&](auto zero, int64_t i) HWY_ATTR {
    sum += term(zero, vectors * Wide::kLanes + i).Sum();
  });
  return sum;
}

// ColumnSums reads in an order that the processor does not foresee, so terms that come from memory
// should fetch the same column this many rows on.
inline int64_t RowsAhead(int64_t columns) { return 2 * CeilDivide(1024, columns); }

// A product to give ColumnSums as a term. GCC would fuse a plain one with the sum in some instances
// of a template and not in others, and the last bits would depend on the type of the elements.
template <typename V>
HWY_INLINE V RoundedProduct(V a, V b) {
  return MulAdd(a, b, V());
}

// For a row-major matrix, kSums sums down each column, as (kSums, columns) in float64.
// terms(zero, column) is called for each run of columns, and returns the function that gives the
// kSums terms at an offset into the matrix, which is in a row: (offset, row).
template <int kSums, typename Terms>
Tensor ColumnSums(const Context& context, int64_t rows, int64_t columns, const Terms& terms) {
  constexpr int64_t kRowsInRegisters = 2;  // With more, the reads are no longer seen as streams.
  constexpr int64_t kRowsInFloat = 512;
  const int parts = PartCount(rows, columns);
  // Padded, so that no two threads write to one cache line.
  const int64_t pitch = (kSums * columns / 16 + 1) * 16;
  const Tensor partials = context.Empty({parts, pitch}, ElementType::kFloat32);
  const Tensor totals = context.Zeros({parts, pitch}, ElementType::kFloat64);
  ParallelParts(parts, rows, [&](int part, int64_t begin, int64_t end) HWY_ATTR {
    float* const partial = partials.data<float>() + part * pitch;
    double* const total = totals.data<double>() + part * pitch;
    for (int64_t block = begin; block < end; block += kRowsInFloat) {
      const int64_t block_end = std::min(block + kRowsInFloat, end);
      std::fill_n(partial, kSums * columns, 0.0F);
      for (int64_t row = block; row < block_end; row += kRowsInRegisters) {
        const int64_t last = std::min(row + kRowsInRegisters, block_end);
        ForLanes(columns, [&](auto zero, int64_t column) HWY_ATTR {
          using V = decltype(zero);
          const auto terms_at = terms(zero, column);
          V sums[kSums] = {};
          for (int64_t r = row; r < last; ++r) {
            const std::array<V, kSums> added = terms_at(r * columns + column, r);
            for (int k = 0; k < kSums; ++k) {
              sums[k] = sums[k] + added[k];
            }
          }
          for (int k = 0; k < kSums; ++k) {
            float* const sum = partial + k * columns + column;
            (V::Load(sum) + sums[k]).Store(sum);
          }
        });
      }
      std::transform(total, total + kSums * columns, partial, total, std::plus());
    }
  });
  double* const total = totals.data<double>();
  for (int part = 1; part < parts; ++part) {
    std::transform(total, total + kSums * columns, total + part * pitch, total, std::plus());
  }
  return totals.Strided({kSums, columns}, {columns, 1});
}

}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
