#pragma once

#include <optional>

#include "proto/caffe.pb.h"

namespace caffe {

// The options of a layer that reads a list of images and masks; nothing for any other layer. Of
// DenseImageData's, those that SegmentationData has too.
std::optional<SegmentationDataParameter> PairListOptions(const LayerParameter& layer);

}  // namespace caffe
