// Exchanging tensors with other libraries through DLPack, with no copy.
#pragma once

#include "base/tensor.hpp"

struct DLManagedTensor;  // Defined in <dlpack/dlpack.h>.

namespace caffe {

// Describes `tensor`, and keeps its memory alive until the receiver calls the result's deleter.
// Throws for a quantised tensor, as DLPack has no place for scales.
DLManagedTensor* ToDLPack(const Tensor& tensor);

// Takes `managed` over, and calls its deleter when the last handle on the memory has gone. Throws
// for another device or element type, and `managed` is then still the caller's.
Tensor FromDLPack(DLManagedTensor* managed);

}  // namespace caffe
