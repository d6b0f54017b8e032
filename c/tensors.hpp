// Between doppio_tensor and Tensor.
#pragma once

#include "base/tensor.hpp"
#include "c/doppio.h"

namespace caffe::c {

// A tensor over the caller's memory, not for writing to. Throws BadArgument if it is invalid.
Tensor Borrowed(const doppio_tensor* tensor, const char* name);

// A copy of `value` in `type`. Throws if that is an integer type which cannot hold the values.
Tensor Converted(const Tensor& value, ElementType type);

// A view of a plain tensor.
doppio_tensor ViewOf(const Tensor& tensor);

// A tensor with a shape and a type, and no memory.
Tensor Placeholder(const Shape& shape, ElementType type);

}  // namespace caffe::c
