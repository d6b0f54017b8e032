#pragma once

#include <string>

#include "proto/caffe.pb.h"

namespace caffe {

// How messages name a layer: `net.prototxt:41: layer "fc6" (InnerProduct)`.
std::string Describe(const LayerParameter& layer);

}  // namespace caffe
