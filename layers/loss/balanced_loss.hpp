#pragma once

#include "graph/ops/losses/cross_entropy.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The sigmoid cross-entropy of HED and RCF: see `balance_classes`. The targets have the shape of
// the scores, whose first axis is the batch.
graph::CrossEntropy BalancedSigmoidLoss(const LossParameter& param, graph::Value scores,
                                        graph::Value targets);

}  // namespace caffe
