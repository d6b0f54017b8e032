#include "layers/loss/normalization.hpp"

#include <algorithm>
#include <cmath>

#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/reduction.hpp"

namespace caffe {

graph::Value BatchMean(graph::Value terms, int64_t batch, double factor) {
  return factor / std::max<int64_t>(batch, 1) * graph::SumTo(terms, {});
}

LossParameter::NormalizationMode NormalizationOf(const LossParameter& param,
                                                 LossParameter::NormalizationMode fallback) {
  if (param.has_normalization()) {
    return param.normalization();
  }
  if (param.has_normalize()) {
    return param.normalize() ? LossParameter::VALID : LossParameter::BATCH_SIZE;
  }
  return fallback;
}

double FixedDivisor(const LossParameter& param, LossParameter::NormalizationMode mode,
                    int64_t batch, int64_t per_item) {
  switch (mode) {
    case LossParameter::VALID:
    case LossParameter::FULL:
      return std::max<int64_t>(batch * per_item, 1);
    case LossParameter::BATCH_SIZE:
      return std::max<int64_t>(batch, 1);
    case LossParameter::PRE_FIXED:
      return std::max(1.0F, param.pre_fixed_normalizer());
    default:
      return 1;
  }
}

graph::Value LossDivisor(const LossParameter& param, LossParameter::NormalizationMode fallback,
                         int64_t batch, int64_t per_item, graph::Value valid) {
  const LossParameter::NormalizationMode mode = NormalizationOf(param, fallback);
  return mode == LossParameter::VALID
             ? graph::Clip(valid, 1, HUGE_VAL)
             : graph::Full(valid, {}, FixedDivisor(param, mode, batch, per_item));
}

}  // namespace caffe
