// What a pass has to do for each blob of each layer. With the inputs' shapes, this is all that a
// program is compiled for.
#pragma once

#include <cstdint>

namespace caffe {

// Combine them with |.
using Roles = uint16_t;
enum Role : Roles {
  // A bottom or a weight gets a gradient. For a forward pass: it is expected to.
  kGradient = 1U << 0,
  // The blob has its diff after a backward pass, even if a later step of that pass has read it.
  kDiffKept = 1U << 1,

  // The top has its data after a forward pass.
  kKept = 1U << 2,
  // The top shares the memory of the layer's first bottom, so there is nothing to write.
  kAlias = 1U << 3,
  // Nobody else shares the top's memory, so the old value can go before the new one is made.
  kOwned = 1U << 4,
  // A later layer runs in place on the top, so a backward pass cannot read it from the blob.
  kOverwritten = 1U << 5,
  // Nobody reads the bottom after this forward pass.
  kConsumed = 1U << 6,
  // The weight may be held in a kernel's own form.
  kPackable = 1U << 7,
  // The caller holds a pointer to the weight, and may write to it at any time.
  kHandedOut = 1U << 8,

  // The weight's diff may be left as the two factors of a product.
  kFactored = 1U << 9,
  // A backward pass finds that the blob was written since the forward pass.
  kChanged = 1U << 10,
  // It finds that the top's diff is zero.
  kZeroDiff = 1U << 11,
};

constexpr Roles RoleIf(bool condition, Role role) { return condition ? Roles{role} : Roles{0}; }

}  // namespace caffe
