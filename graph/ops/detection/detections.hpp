// Operations that detect boxes, or evaluate detections. No gradient flows through them. The number
// of rows in a result depends on the data, and its Type has only a placeholder size, so no other
// operation may read the result.
#pragma once

#include <memory>

#include "graph/ops/detection/priors.hpp"
#include "kernels/detection/matching.hpp"

namespace caffe::graph {

// (1, 1, K, 7): see kernels::Detect.
Value Detect(const PriorPredictions& predictions, const kernels::DetectionRules& rules);

// (1, 1, K, 7): see kernels::DetectInGrids.
Value DetectInGrids(const Values& maps, const kernels::GridRules& rules);

struct Proposals {
  Value regions;  // (R, 5).
  Value scores;   // (R, 1).
};

// scores: (N, A, H, W), offsets: (N, 4 A, H, W), images: (N, 3). See kernels::Propose.
Proposals Propose(Value scores, Value offsets, Value images, const kernels::ProposalRules& rules);

struct DetectionMatches {
  Value rows;    // (1, 1, rows, 5).
  Value images;  // A scalar in int64, on the host.
};

// detections: (..., 7), objects: (..., 8), first_image: a scalar in int64, on the host. See
// kernels::EvaluateDetections. The rules are shared, as they list a whole data set.
DetectionMatches EvaluateDetections(Value detections, Value objects, Value first_image,
                                    const std::shared_ptr<const kernels::EvaluationRules>& rules);

}  // namespace caffe::graph
