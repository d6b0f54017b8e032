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

graph::Value LossDivisor(LossParameter::NormalizationMode mode, int64_t batch, int64_t per_item,
                         graph::Value valid) {
  const auto fixed = [&](int64_t count) {
    return graph::Full(valid, {}, std::max<int64_t>(count, 1));
  };
  switch (mode) {
    case LossParameter::VALID:
      return graph::Clip(valid, 1, HUGE_VAL);
    case LossParameter::FULL:
      return fixed(batch * per_item);
    case LossParameter::BATCH_SIZE:
      return fixed(batch);
    default:
      return fixed(1);
  }
}

}  // namespace caffe
