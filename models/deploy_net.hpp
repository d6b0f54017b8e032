// Converting a net that has data layers into one that takes images as input.
#pragma once

#include "base/function_ref.hpp"
#include "base/shape.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Replaces the first image data layer with an Input layer, and removes the layers that need any
// other data, such as a loss. A net with an Input layer, or with no such data layer, is returned
// unchanged. `net` must be filtered by its state. `shape_of` gives the shape of a data layer's
// first top.
NetParameter AsDeployNet(NetParameter net, FunctionRef<Shape(const LayerParameter&)> shape_of);

}  // namespace caffe
