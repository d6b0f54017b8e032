#pragma once

#include <string>

#include "proto/caffe.pb.h"

namespace caffe {

// Makes the `transform_param` of the net's first Input layer that has one the default of --mean,
// --std, --scale, --channel_order, --resize, --crop and --antialias. Each flag still overrides its
// part.
void TakePictureDefaults(const NetParameter& net);

// Warns if the `whole` definition has data layers for `blob`, and none prepares its pictures as the
// defaults of the `filtered` one do.
void WarnOfOtherPreparation(const NetParameter& whole, const NetParameter& filtered,
                            const std::string& blob);

}  // namespace caffe
