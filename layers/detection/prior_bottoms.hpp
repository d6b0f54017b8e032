// The bottoms and options that SSD's layers have in common: offsets, scores, priors and objects.
#pragma once

#include "graph/ops/detection/priors.hpp"
#include "kernels/detection/detections.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The first three of `bottoms`, reshaped for the graph's operations. Throws if their shapes are
// inconsistent.
graph::PriorPredictions PriorPredictionsOf(const graph::Values& bottoms, int64_t classes,
                                           bool share_location, bool needs_variances);

// Throws unless the last bottom of a layer can hold the objects of an AnnotatedData layer.
void RequireObjectRows(const Shape& objects);

kernels::BoxCoding CodingOf(PriorBoxParameter::CodeType type, bool variance_in_target,
                            BoxUnit unit);

// The result sets no limit on the number of boxes kept. Throws if an option is out of range.
kernels::Suppression SuppressionOf(const NonMaximumSuppressionParameter& param);

}  // namespace caffe
