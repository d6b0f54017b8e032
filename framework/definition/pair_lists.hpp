#pragma once

#include <optional>

#include "proto/caffe.pb.h"

namespace caffe {

// The options of a layer that reads a list of images and masks, or nullopt for any other layer. For
// DenseImageData, returns the options that it has in common with SegmentationData.
std::optional<SegmentationDataParameter> PairListOptions(const LayerParameter& layer);

}  // namespace caffe
