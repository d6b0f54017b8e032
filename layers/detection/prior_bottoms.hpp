// The bottoms and options that SSD's layers have in common: offsets, scores, priors and objects.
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

// Throws unless the last bottom of a layer can hold the objects of an AnnotatedData layer.
void RequireObjectRows(const Shape& objects);

kernels::BoxCoding CodingOf(PriorBoxParameter::CodeType type, bool variance_in_target,
                            BoxUnit unit);

// It keeps any number of boxes. Throws on a value out of range.
kernels::Suppression SuppressionOf(const NonMaximumSuppressionParameter& param);

}  // namespace caffe
