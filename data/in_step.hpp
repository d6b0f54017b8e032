// Checks that two data layers with the same random stream produce aligned items, such as an image
// and its mask. Errors are worded for the layer that gives the targets, and name the option at
// fault.
#pragma once

#include <cstdint>

#include "data/source.hpp"
#include "data/transformation.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// A data layer that is set up, and has not begun to load.
struct Feed {
  const LayerParameter& layer;
  Source* source;
  const Transformation& transformation;
  int64_t batch_size;
};

// Throws unless both layers read their records in the same order.
void RequireSameOrder(const Feed& inputs, const Feed& targets);

// Throws unless both layers crop and mirror identically, as far as their first records show.
void RequireSameCropAndMirror(const Feed& inputs, const Feed& targets);

// For a layer of masks: throws if they are 16-bit images that would be read as all zeros.
void RequireReadableMaskDepth(const Feed& targets);

// For a layer whose pixels are class numbers: throws if resizing would interpolate between them.
void RequireNoBlending(const Feed& targets);

}  // namespace caffe
