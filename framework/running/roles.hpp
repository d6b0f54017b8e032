// What a pass must do for each blob of each layer. A compiled program depends only on these roles
// and on the inputs' shapes.
#pragma once

#include <cstdint>

namespace caffe {

// Combine them with |.
using Roles = uint16_t;
enum Role : Roles {
  // The bottom or weight gets a gradient. In a forward pass: it is expected to get one.
  kGradient = 1U << 0,
  // The blob keeps its diff after a backward pass, even once a later step of that pass has read it.
  kDiffKept = 1U << 1,

  // The top has its data after a forward pass.
  kKept = 1U << 2,
  // The top shares the memory of the layer's first bottom, so there is nothing to write.
  kAlias = 1U << 3,
  // No other blob shares the top's memory, so the old value can be freed before the new one is
  // made.
  kOwned = 1U << 4,
  // A later layer runs in place on the top, so a backward pass cannot read it from the blob.
  kOverwritten = 1U << 5,
  // Nothing reads the bottom after this forward pass.
  kConsumed = 1U << 6,
  // The weight may be stored in a kernel's packed format.
  kPackable = 1U << 7,
  // The caller holds a pointer to the weight, and may write to it at any time.
  kHandedOut = 1U << 8,

  // The weight's diff may be left as the two factors of a product.
  kFactored = 1U << 9,
  // In a backward pass: the blob has been written since the forward pass.
  kChanged = 1U << 10,
  // In a backward pass: the top's diff is zero.
  kZeroDiff = 1U << 11,
};

constexpr Roles RoleIf(bool condition, Role role) { return condition ? Roles{role} : Roles{0}; }

}  // namespace caffe
