// Capabilities of a layer class. A class that replaces a built-in one does not inherit its traits.
// For categories that belong to the type's name, see layer_kinds.hpp.
#pragma once

namespace caffe {

// Combine them with |.
enum LayerTrait : unsigned {
  // The class is Doppio's own, so its Lower, if it has one, describes everything that it does.
  kBuiltIn = 1U << 0,
  // Running in place is documented and tested. Even without this trait, a net lets a layer run in
  // place if it keeps the shape.
  kInPlace = 1U << 1,
  // The tops share the bottom's memory, and have none of their own.
  kView = 1U << 2,
  // No gradient flows through the layer.
  kNoGradient = 1U << 3,
  // The main kernels have tuned versions, rather than running on the reference back end.
  kTuned = 1U << 4,
  // The layer only moves elements, so integers and 16-bit floats keep their type.
  kKeepsType = 1U << 5,
  // The layer has no GPU kernels. In a net on a GPU, it runs on the CPU, on copies of its blobs.
  kOnHost = 1U << 6,
  // The size of a top depends on the data. A net runs the layer as a separate program.
  kDataDependentShape = 1U << 7,
};

}  // namespace caffe
