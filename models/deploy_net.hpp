// From a net that reads its own data to one that is given images.
#pragma once

#include "base/function_ref.hpp"
#include "base/shape.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// With an Input layer in the place of its first data layer of images, and without the layers that
// need any other data, such as a loss. As it is, if it has an Input layer or no such data layer.
// `net` has only the layers that its state chooses. `shape_of` gives a data layer's first top.
NetParameter AsDeployNet(NetParameter net, FunctionRef<Shape(const LayerParameter&)> shape_of);

}  // namespace caffe
