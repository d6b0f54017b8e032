// The divisor of a summed loss. It is at least 1, so an empty batch has a loss of 0.
#pragma once

#include <cstdint>

#include "graph/value.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The scalar factor * sum(terms) / batch.
graph::Value BatchMean(graph::Value terms, int64_t batch, double factor = 1);

// The mode that `param` asks for, by `normalization` or the older `normalize`.
LossParameter::NormalizationMode NormalizationOf(const LossParameter& param,
                                                 LossParameter::NormalizationMode fallback);

// For `batch` times `per_item` targets, none of which is ignored.
double FixedDivisor(const LossParameter& param, LossParameter::NormalizationMode mode,
                    int64_t batch, int64_t per_item);

// In the mode that `param` asks for. The scalar `valid` counts the targets that are not ignored.
graph::Value LossDivisor(const LossParameter& param, LossParameter::NormalizationMode fallback,
                         int64_t batch, int64_t per_item, graph::Value valid);

}  // namespace caffe
