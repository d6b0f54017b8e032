// The old FCN fork's Crop has no options: it starts where its two bottoms show the same part of
// the input image. Caffe's Crop reads the same definition as starting at 0.
#pragma once

#include "proto/caffe.pb.h"

namespace caffe {

// For each Crop with no crop_param whose bottoms line up at another offset than 0: sets that offset
// if the net has `fcn_crop`, and else warns, unless `fcn_crop` is given as false.
NetParameter WithCropOffsets(NetParameter net);

}  // namespace caffe
