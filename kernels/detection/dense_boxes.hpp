// The loss of a detector that predicts one box, and a logit for each class, at each place.
#pragma once

#include <cstdint>

#include "kernels/detection/priors.hpp"

namespace caffe {
namespace kernels {

struct DenseBoxRules {
  int64_t places_per_object;  // At most.
  double focal_gamma;
  double box_weight;
};

struct LossOfPriors {
  Tensor value;  // A scalar.
  Tensor offset_derivatives;
  Tensor score_derivatives;
};

// The offsets are (N, P, 1, 4), coded by kCentreSize with variances. For the objects, see
// matching.hpp.
//
// An object is learnt by the places inside it whose score and IoU are best together. The target of
// such a place, for the object's class, is its IoU as a share of the best among them, so that the
// best box gets the best score. Every other target is 0. The loss sums
//
//   |sigmoid(logit) - target|^focal_gamma * KL divergence   over all logits, and
//   box_weight * target * (1 - generalised IoU)             over those places,
//
// and divides by the sum of the targets.
extern Kernel<LossOfPriors(const Context&, const PriorPredictions&, const Tensor& objects,
                           const DenseBoxRules&)>
    DenseBoxLoss;

}  // namespace kernels
}  // namespace caffe
