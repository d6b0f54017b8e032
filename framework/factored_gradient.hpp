// The gradient of a matrix as the two factors of a product. An update that multiplies them a block
// at a time never holds all of it.
#pragma once

#include "framework/synced_memory.hpp"

namespace caffe {

// Nothing writes to them.
struct Factors {
  Tensor left;
  Tensor right;
};

// Adds their product to `diff`. If that is zero and the factors are the smaller, it keeps them, and
// works the product out only if it is read.
void AddFactors(const Context& context, Factors factors, SyncedMemory* diff);

// Those of `diff`, if it is still such a product. Otherwise undefined tensors.
Factors FactorsOf(SyncedMemory* diff);

}  // namespace caffe
