#pragma once

#include <algorithm>
#include <cfloat>
#include <optional>

#include "proto/caffe.pb.h"

namespace caffe {

struct ReluBounds {
  float low;
  float high;
};

// The range that a ReLU's output is clipped to, if it has relu6, maximum or minimum.
inline std::optional<ReluBounds> BoundsOf(const ReLUParameter& param) {
  if (!param.relu6() && param.maximum() <= 0 && param.minimum() == 0) {
    return std::nullopt;
  }
  const float low = std::max(param.minimum() != 0 ? param.minimum() : -FLT_MAX,
                             param.negative_slope() == 0 ? 0 : -FLT_MAX);
  const float high =
      std::min(param.relu6() ? 6 : FLT_MAX, param.maximum() > 0 ? param.maximum() : FLT_MAX);
  return ReluBounds{low, std::max(low, high)};
}

}  // namespace caffe
