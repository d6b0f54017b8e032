// What `label_smoothing` and `class_weight` make of labels, with the numbers of PyTorch's
// cross_entropy; and SegNet's `class_weighting`.
#pragma once

#include "graph/ops/losses/labels.hpp"
#include "graph/value.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

inline bool HasSoftTargets(const LossParameter& param) {
  return param.label_smoothing() != 0 || !param.class_weight().empty() ||
         param.weight_by_label_freqs();
}

// What multiplies the loss of each class; empty for nothing.
inline const google::protobuf::RepeatedField<float>& ClassFactors(const LossParameter& param) {
  return param.weight_by_label_freqs() ? param.class_weighting() : param.class_weight();
}

// Throws unless those options suit scores of this many classes.
void CheckSoftTargets(const LossParameter& param, int64_t classes);

// For the losses that take other options of loss_param, but not those.
void RefuseSoftTargets(const LossParameter& param);

// At most 1. No sum of class weights lies between 0 and this.
double LeastClassWeight(const LossParameter& param);

struct SoftTargets {
  // Of the scores' shape: how much -ln(probability) of each class adds to the loss.
  graph::Value weights;
  // What VALID divides by, a scalar above 0: the sum of the labels' own class weights.
  graph::Value total;
};

SoftTargets SoftTargetsOf(const LossParameter& param, graph::Value labels, const Shape& scores,
                          const graph::LabelAttributes& attributes);

}  // namespace caffe
