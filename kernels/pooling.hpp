// Pooling of images: x: (N, C, H, W) -> y: (N, C, H', W').
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/portable.hpp"
#include "base/random.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

// The windows along one axis.
struct PoolingAxis {
  int64_t input;
  int64_t output;
  int64_t kernel;
  int64_t stride;
  int64_t pad;
  int64_t end_pad = pad;   // After the input.
  bool counts_pad = true;  // Whether an average counts the padding, as zeros.

  // Window `i` covers [First(i), Last(i)) of the input. It may be empty.
  DOPPIO_PORTABLE int64_t First(int64_t i) const { return Start(i) > 0 ? Start(i) : 0; }
  DOPPIO_PORTABLE int64_t Last(int64_t i) const { return End(i, input); }
  // The divisor of an average. The part of a window beyond the padding never counts.
  DOPPIO_PORTABLE int64_t Divisor(int64_t i) const {
    const int64_t count = counts_pad ? End(i, input + end_pad) - Start(i) : Last(i) - First(i);
    return count > 1 ? count : 1;
  }

  // The bounds of window `i` including the padding, with the end clamped to `limit`.
  DOPPIO_PORTABLE int64_t Start(int64_t i) const { return i * stride - pad; }
  DOPPIO_PORTABLE int64_t End(int64_t i, int64_t limit) const {
    return Start(i) + kernel < limit ? Start(i) + kernel : limit;
  }
};

struct PoolingGeometry {
  PoolingAxis rows;
  PoolingAxis columns;

  // These take the batch size and the channels from `other`.
  Shape InputShape(const Shape& other) const {
    return {other[0], other[1], rows.input, columns.input};
  }
  Shape OutputShape(const Shape& other) const {
    return {other[0], other[1], rows.output, columns.output};
  }
};

// `choice`, computed only if `with_choice`, is row * W + column of the first largest element. A
// window that holds no number gives the lowest float, and the choice -1.
extern Kernel<Maximum(const Context&, const PoolingGeometry&, const Tensor& x, bool with_choice)>
    MaxPool;

// Samples an element of each window, with probability proportional to its value.
extern Kernel<Maximum(const Context&, const PoolingGeometry&, const Tensor& x, Random stream)>
    StochasticPool;

// The expected value of StochasticPool: sum(x^2) / sum(x).
extern Kernel<Tensor(const Context&, const PoolingGeometry&, const Tensor& x)> ExpectedPool;

// Adds each element of dy to the input position chosen for it.
extern Kernel<Tensor(const Context&, const PoolingGeometry&, const Tensor& dy,
                     const Tensor& choice)>
    Unpool;

extern Kernel<Tensor(const Context&, const PoolingGeometry&, const Tensor& x)> AveragePool;
extern Kernel<Tensor(const Context&, const PoolingGeometry&, const Tensor& dy)> AveragePoolGradient;

}  // namespace kernels
}  // namespace caffe
