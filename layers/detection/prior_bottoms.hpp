// What DetectionOutput and MultiBoxLoss have in common: bottoms of offsets, scores and priors.
#pragma once

#include <vector>

#include "kernels/detection/detections.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The shapes that the three bottoms have as kernels::PriorPredictions.
struct PriorShapes {
  PriorShapes() = default;
  // Throws unless the bottoms fit each other.
  PriorShapes(const Shape& offsets, const Shape& scores, const Shape& priors, int64_t classes,
              bool share_location, bool needs_variances);

  // From the data of the bottoms, which begin with those three.
  kernels::PriorPredictions Read(const Context& context, const std::vector<Tensor>& bottoms) const;

  Shape offsets;
  Shape scores;
  Shape priors;
};

kernels::BoxCoding CodingOf(PriorBoxParameter::CodeType type, bool variance_in_target,
                            BoxUnit unit);

// It keeps any number of boxes. Throws on a value out of range.
kernels::Suppression SuppressionOf(const NonMaximumSuppressionParameter& param);

}  // namespace caffe
