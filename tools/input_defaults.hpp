#pragma once

#include "proto/caffe.pb.h"

namespace caffe {

// Makes the `transform_param` of the net's first Input layer that has one the default of --mean,
// --std, --scale, --channel_order, --resize, --crop and --antialias. Each flag still overrides its
// part.
void TakePictureDefaults(const NetParameter& net);

}  // namespace caffe
