// The soft targets that `label_smoothing` and `class_weight` turn labels into, matching PyTorch's
// cross_entropy. Also handles SegNet's `class_weighting`.
#pragma once

#include "graph/ops/losses/labels.hpp"
#include "graph/value.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

inline bool HasSoftTargets(const LossParameter& param) {
  return param.label_smoothing() != 0 || !param.class_weight().empty() ||
         param.weight_by_label_freqs();
}

// The loss weight of each class; empty if the classes are not weighted.
inline const google::protobuf::RepeatedField<float>& ClassLossWeights(const LossParameter& param) {
  return param.weight_by_label_freqs() ? param.class_weighting() : param.class_weight();
}

// Throws unless those options suit scores of this many classes.
void CheckSoftTargets(const LossParameter& param, int64_t classes);

// Throws if those options are set. For losses that read loss_param but do not support them.
void RefuseSoftTargets(const LossParameter& param);

// A lower bound, at most 1, on any nonzero sum of class weights.
double ClassWeightLowerBound(const LossParameter& param);

struct SoftTargets {
  // In the shape of the scores: how much -ln(probability) of each class adds to the loss.
  graph::Value weights;
  // What VALID divides by, a scalar above 0: the sum of the labels' own class weights.
  graph::Value total;
};

SoftTargets SoftTargetsOf(const LossParameter& param, graph::Value labels, const Shape& scores,
                          const graph::LabelAttributes& attributes);

}  // namespace caffe
