// The output shapes of a fork's data layer, inferred from the options that the parser skipped.
#pragma once

#include <cstdint>
#include <optional>

#include "base/shape.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Whether it is a fork's layer that reads clips of a number of frames, as C3D's does.
bool IsVideoData(const LayerParameter& layer);
// 0 if its options do not say.
int64_t VideoBatchSize(const LayerParameter& layer);
// (N, 3, frames, H, W), if the options determine it.
std::optional<Shape> ClipsByOptions(const LayerParameter& layer);

// The second top of an AnnotatedData layer that gives YOLO's labels. Nothing for any other layer.
std::optional<Shape> YoloLabels(const LayerParameter& layer, int64_t batch_size);

}  // namespace caffe
