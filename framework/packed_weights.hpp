// Weights that a blob stores in a kernel's packed format instead of in row-major order. The weights
// are thus stored only once, nets that share them share the packed copy, and any write discards it.
#pragma once

#include <cstdint>
#include <memory>

#include "framework/synced_memory.hpp"
#include "kernels/prepared_weights.hpp"

namespace caffe {

// Makes the packed weights the value of `memory`.
void SetPacked(std::shared_ptr<const kernels::PreparedWeights> weights, SyncedMemory* memory);

// Replaces the value of `memory` with its packed form, unless it has been written since `version`.
void PackIfUnchanged(std::shared_ptr<const kernels::PreparedWeights> weights, uint64_t version,
                     SyncedMemory* memory);

// The packed weights of `memory`. Null after a write, and while the memory is exposed through a
// pointer or is on a GPU. Frees any unpacked copy that a read has made.
std::shared_ptr<const kernels::PreparedWeights> PackedWeightsOf(SyncedMemory* memory);

// The input quantisation of a matrix product with these weights, if they are stored in int8.
kernels::Rounding PackedInputRounding(SyncedMemory* memory, const Shape& shape);

// In bfloat16 precision, a GPU reads float32 filters as channels-last bfloat16. The blob caches
// that copy until the filters are written, and the solver's update writes both.
inline bool RoundsFilters(const Context& context, ElementType type) {
  return context.backend == Backend::kCuda && context.bfloat16 && type == ElementType::kFloat32;
}

// The cached copy, if it has this shape and is on the context's device; else null.
std::shared_ptr<const Tensor> KeptFilters(const Context& context, const Shape& shape,
                                          SyncedMemory* memory);

// The cached copy, which is made first if needed. `filters` are the memory's value at `version`.
std::shared_ptr<const Tensor> RoundedFilters(const Context& context, const Tensor& filters,
                                             uint64_t version, SyncedMemory* memory);

}  // namespace caffe
