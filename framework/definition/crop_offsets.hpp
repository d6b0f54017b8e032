// The old FCN fork's Crop has no options: it starts where its two bottoms show the same part of
// the input image. Caffe's Crop reads the same definition as starting at 0.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// The old fork's offsets for each Crop that has no crop_param, by layer index. The value is nullopt
// if the bottoms align at no integer offset, which that fork rejected.
std::map<int, std::optional<CropParameter>> FcnCropOffsets(
    const std::vector<const LayerParameter*>& layers);

}  // namespace caffe
