// Sums and maxima, taken as trees whose shape depends only on the sizes.
#pragma once

#include <cfloat>

#include "kernels/cuda/walk.hpp"

namespace caffe::kernels::cuda {

// A way to combine values of V: its Join(a, b), and the Nothing() that changes no value.

template <typename V>
struct Sum {
  using Value = V;
  DOPPIO_PORTABLE static V Nothing() { return V{}; }
  DOPPIO_PORTABLE static V Join(const V& a, const V& b) { return a + b; }
};

template <typename T>
struct Max {
  using Value = T;
  DOPPIO_PORTABLE static T Nothing() { return sizeof(T) == sizeof(float) ? -FLT_MAX : -DBL_MAX; }
  DOPPIO_PORTABLE static T Join(T a, T b) { return b > a ? b : a; }
};

// Two sums that are taken together.
template <typename V>
struct Pair {
  DOPPIO_PORTABLE Pair operator+(const Pair& other) const {
    return {first + other.first, second + other.second};
  }

  V first;
  V second;
};

template <typename T, int kWidth>
DOPPIO_PORTABLE Pack<T, kWidth> operator+(const Pack<T, kWidth>& a, const Pack<T, kWidth>& b) {
  Pack<T, kWidth> sum = a;
  for (int lane = 0; lane < kWidth; ++lane) {
    sum[lane] += b[lane];
  }
  return sum;
}

// What is reduced: `count` lines, of `length` terms each.
struct Lines {
  int64_t count;
  int64_t length;
  // Whether a line's terms are neighbours in memory, rather than the lines themselves.
  bool along_memory;
};

// Joins each line's terms into `parts` values, and returns them as (parts, lines).
template <typename How, typename Term>
Tensor ReduceToParts(const Context& context, Lines lines, int64_t parts, Term term) {
  using V = typename How::Value;
  Tensor bytes = context.Empty({parts, lines.count, sizeof(V)}, ElementType::kUint8);
  V* const partial = static_cast<V*>(bytes.raw_data());
  ForEach(context, parts * lines.count, [=] DOPPIO_ON_GPU(int64_t i) {
    const int64_t line = lines.along_memory ? i / parts : i % lines.count;
    const int64_t part = lines.along_memory ? i % parts : i / lines.count;
    V value = How::Nothing();
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (int64_t k = part; k < lines.length; k += parts) {
      value = How::Join(value, term(line, k));
    }
    partial[part * lines.count + line] = value;
  });
  return bytes;
}

// A term that is one of those values.
template <typename V>
struct PartialTerm {
  DOPPIO_PORTABLE V operator()(int64_t line, int64_t part) const {
    return partial[part * lines + line];
  }

  const V* partial;
  int64_t lines;
};

// Calls finish(line, the join of term(line, k) over the line).
template <typename How, typename Term, typename Finish>
void Reduce(const Context& context, Lines lines, Term term, Finish finish) {
  using V = typename How::Value;
  constexpr int64_t kThreadsToFillAGpu = 1 << 18;
  constexpr int64_t kShortestRun = 8;
  constexpr int64_t kLongestRun = 1024;  // Bounds the rounding error of a sum.
  constexpr int64_t kBranches = 64;
  if (lines.count == 0) {
    return;
  }
  const int64_t run = std::clamp(lines.length * lines.count / kThreadsToFillAGpu, kShortestRun,
                                 lines.along_memory ? kBranches : kLongestRun);
  int64_t parts = std::max<int64_t>(lines.length / run, 1);
  Tensor partial = ReduceToParts<How>(context, lines, parts, term);
  PartialTerm<V> earlier = {static_cast<const V*>(partial.raw_data()), lines.count};
  while (parts > kBranches) {
    const Lines fewer = {lines.count, parts, false};
    parts = (parts + kBranches - 1) / kBranches;
    partial = ReduceToParts<How>(context, fewer, parts, earlier);
    earlier.partial = static_cast<const V*>(partial.raw_data());
  }
  ForEach(context, lines.count, [=] DOPPIO_ON_GPU(int64_t line) {
    V value = How::Nothing();
    for (int64_t part = 0; part < parts; ++part) {
      value = How::Join(value, earlier(line, part));
    }
    finish(line, value);
  });
}

// Joins the elements of x over the axes along which `shape` broadcasts to it.
template <typename How>
Tensor ReduceTo(const Context& context, const Tensor& x, const Shape& shape) {
  using T = typename How::Value;
  Tensor y = context.Empty(shape, x.type());
  const Shape spread = y.Broadcast(x.shape()).strides();
  Shape kept = x.shape();
  Shape joined = x.shape();
  bool along_memory = false;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int own = axis - (x.rank() - shape.rank());
    const bool joins = own < 0 || shape[own] == 1;
    (joins ? kept : joined)[axis] = 1;
    along_memory = along_memory || (joins && x.size(axis) > 1 && x.strides()[axis] == 1);
  }
  const Tensor starts = x.Strided(kept, x.strides());
  const Tensor results = y.Strided(kept, spread);
  const Tensor terms = x.Strided(joined, x.strides());
  const Walk across = {&starts, &results};
  const Walk along = {&terms};
  const T* const from = Elements<T>(context, x);
  T* const to = Elements<T>(context, y);
  Reduce<How>(
      context, {kept.count(), joined.count(), along_memory},
      [=] DOPPIO_ON_GPU(int64_t line, int64_t k) {
        return from[across(line).first + along(k).first];
      },
      [=] DOPPIO_ON_GPU(int64_t line, T value) { to[across(line).second] = value; });
  return y;
}

}  // namespace caffe::kernels::cuda
