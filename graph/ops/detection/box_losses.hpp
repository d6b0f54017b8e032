// The training losses of object detectors.
#pragma once

#include "graph/ops/detection/priors.hpp"
#include "kernels/detection/dense_boxes.hpp"
#include "kernels/detection/matching.hpp"

namespace caffe::graph {

// For each element: (sigma x)^2 / 2 near 0, and linear beyond the points where its derivative is -1
// and 1.
Value SmoothL1(Value x, double sigma);

// See kernels::HardestRegions. No gradient flows through it.
Value HardestRegions(Value images, Value losses, int64_t count);

// Two scalars.
struct MatchedLoss {
  Value sum;
  Value matches;  // The number of priors that are matched to an object.
};

// SSD's loss against objects: (..., 8). It sums the losses of the matched priors' offsets, times
// `offset_weight`, and those of the mined priors' scores. Only offsets and scores get a gradient.
MatchedLoss MultiBoxLoss(const PriorPredictions& predictions, Value objects,
                         const kernels::TargetRules& rules, double offset_weight);

// A scalar, against objects: (..., 8). See kernels::DenseBoxLoss.
Value DenseBoxLoss(const PriorPredictions& predictions, Value objects,
                   const kernels::DenseBoxRules& rules);

}  // namespace caffe::graph
