// Whether two layers that draw from one random stream give matching items, such as an image and its
// mask. Errors are worded for the layer of the targets, and name the option in the way.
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

// That each position has the record of the same number in both.
void RequireSameOrder(const Feed& inputs, const Feed& targets);

// That both are cropped and mirrored alike, judging by their first records.
void RequireSameFraming(const Feed& inputs, const Feed& targets);

// For a layer of masks.
void RequireValuesKept(const Feed& targets);

// For a layer whose pixels are class numbers.
void RequireNoBlending(const Feed& targets);

}  // namespace caffe
