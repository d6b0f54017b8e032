#pragma once

#include <memory>

#include "base/tensor.hpp"

namespace caffe {

enum class Backend {
  kReference,  // Simple loops in float or double, which define each operation.
  kCpu,        // Tuned, in float, with images channels-last.
  kCuda,       // On the GPU that the context's memory is on.
};
constexpr int kBackendCount = 3;

// "reference", "cpu" or "cuda".
const char* NameOf(Backend backend);

// Where a kernel runs, and where its results are allocated.
struct Context {
  Backend backend;
  std::shared_ptr<Allocator> allocator;
  // Lets convolutions and matrix products round their operands to bfloat16. Accumulation and
  // results keep their type.
  bool bfloat16 = false;
  // The same for TensorFloat-32.
  bool tensor_float32 = false;

  // Null for the host.
  Device* device() const { return allocator->device(); }

  Tensor Empty(const Shape& shape, ElementType type, Layout layout = Layout::kPlain) const;
  Tensor Full(const Shape& shape, ElementType type, double value,
              Layout layout = Layout::kPlain) const;
  Tensor Zeros(const Shape& shape, ElementType type, Layout layout = Layout::kPlain) const {
    return Full(shape, type, 0, layout);
  }
  // With the shape, type and layout of `x`.
  Tensor EmptyLike(const Tensor& x) const { return Empty(x.shape(), x.type(), x.layout()); }

  // Each of these returns `x` itself if it already has the requested layout or shape and is on this
  // context's device, and otherwise a copy.
  Tensor Here(const Tensor& x) const;
  Tensor In(Layout layout, const Tensor& x) const;
  Tensor Plain(const Tensor& x) const { return In(Layout::kPlain, x); }
  Tensor ChannelsLast(const Tensor& x) const { return In(Layout::kChannelsLast, x); }
  Tensor Dense(const Tensor& x) const { return In(x.layout(), x); }
  Tensor Reshaped(const Tensor& x, const Shape& shape) const {
    return x.shape() == shape ? x : Plain(x).Reshape(shape);
  }
};

// The reference back end, with memory from the heap.
const Context& ReferenceContext();

}  // namespace caffe
