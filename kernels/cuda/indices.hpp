#pragma once

#include <cmath>

#include "kernels/cuda/launch.hpp"

namespace caffe::kernels::cuda {

// Keeps `found` in `fault`, unless that holds an earlier one.
DOPPIO_PORTABLE inline void NoteFault(const Fault& found, Fault* fault) {
#ifdef __CUDA_ARCH__
  const bool first = atomicCAS(&fault->kind, Fault::kNone, found.kind) == Fault::kNone;
#else
  const bool first = fault->kind == Fault::kNone;
#endif
  if (first) {
    *fault = found;
  }
}

// Indices that are stored as real numbers, such as labels, in a plain tensor.
template <typename T>
struct Indices {
  // -1 for the ignored one, and for any other that is not a whole number in [0, bound), which is
  // noted as a fault.
  DOPPIO_PORTABLE int64_t operator[](int64_t position) const {
    const T value = values[position];
    if (has_ignored && value == ignored) {
      return -1;
    }
    if (value >= 0 && static_cast<double>(value) < bound && value == std::floor(value)) {
      return static_cast<int64_t>(value);
    }
    NoteFault({kind, position, bound, value}, fault);
    return -1;
  }

  const T* values;
  int64_t bound;
  Fault::Kind kind;
  Fault* fault;
  bool has_ignored;
  int ignored;
};

template <typename T>
Indices<T> IndicesIn(const Context& context, const Tensor& plain, int64_t bound, Fault::Kind kind) {
  return {Elements<T>(context, plain), bound, kind, GpuOf(context).fault(), false, 0};
}

// `x`, plain and of `type`, on the context's GPU.
inline Tensor PlainAs(const Context& context, ElementType type, const Tensor& x) {
  if (x.type() == type) {
    return context.Plain(x);
  }
  Tensor converted = context.Empty(x.shape(), type);
  converted.CopyFrom(x);
  return converted;
}

}  // namespace caffe::kernels::cuda
