// Exchanging tensors with other libraries through DLPack, with no copy.
#pragma once

#include "base/tensor.hpp"

struct DLManagedTensor;  // Defined in <dlpack/dlpack.h>.

namespace caffe {

// Describes `tensor`, and keeps its memory alive until the receiver calls the result's deleter.
// Throws for a quantised tensor, as DLPack has no place for scales.
DLManagedTensor* ToDLPack(const Tensor& tensor);

// Takes ownership of `managed`, and calls its deleter when the last tensor on that memory is
// destroyed. Throws for an unsupported device or element type, and the caller then still owns
// `managed`.
Tensor FromDLPack(DLManagedTensor* managed);

}  // namespace caffe
