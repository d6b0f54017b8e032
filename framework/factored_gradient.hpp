// The gradient of a matrix, stored as the two factors of a matrix product. A weight update that
// multiplies them block by block never needs memory for the whole gradient.
#pragma once

#include "framework/synced_memory.hpp"

namespace caffe {

// Both tensors are read-only.
struct Factors {
  Tensor left;
  Tensor right;
};

// Adds the product of the factors to `diff`. If `diff` is zero and the factors are smaller than
// their product, `diff` stores the factors, and the product is computed only if it is read.
void AddFactors(const Context& context, Factors factors, SyncedMemory* diff);

// The factors of `diff`, if it is still stored as factors. Otherwise undefined tensors.
Factors FactorsOf(SyncedMemory* diff);

}  // namespace caffe
