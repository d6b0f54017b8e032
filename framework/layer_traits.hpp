// What a layer class can do. A class that replaces a built-in one has none of that one's traits.
// What a type is for is in layer_kinds.hpp.
#pragma once

namespace caffe {

// Combine them with |.
enum LayerTrait : unsigned {
  // It is Doppio's own, so if it has a Lower, that describes all that it does.
  kBuiltIn = 1U << 0,
  // It is documented and tested as running in place. A net lets any layer do so that keeps the
  // shape.
  kInPlace = 1U << 1,
  // Its tops show its bottom's memory, and take none of their own.
  kView = 1U << 2,
  // No gradient flows through it.
  kNoGradient = 1U << 3,
  // Its main kernels have tuned versions, rather than running on the reference back end.
  kTuned = 1U << 4,
  // It only moves elements, so integers and halves pass through it unchanged.
  kKeepsType = 1U << 5,
  // It has no kernels for a GPU. In a net on one, it runs on the CPU, on copies.
  kOnHost = 1U << 6,
  // The size of a top depends on the data. A net runs it as a program of its own.
  kDataDependentShape = 1U << 7,
};

}  // namespace caffe
