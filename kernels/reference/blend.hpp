// Where resampling reads each output position from, written once for every back end.
#pragma once

#include <cstdint>

#include "base/portable.hpp"
#include "kernels/resampling.hpp"

namespace caffe::kernels {

// An output position takes `share` of the input at `high`, and the rest from `low`.
struct Blend {
  int64_t low;
  int64_t high;
  double share;
};

DOPPIO_PORTABLE inline Blend BlendAt(Interpolation how, int64_t i, int64_t inputs,
                                     int64_t outputs) {
  if (how == Interpolation::kNearest) {
    return {i * inputs / outputs, i * inputs / outputs, 0};
  }
  double position = 1.0 * i * inputs / outputs;
  if (how == Interpolation::kLinearAlignCorners) {
    position = 1.0 * i * (inputs - 1) / (outputs > 1 ? outputs - 1 : 1);
  } else if (how == Interpolation::kLinearHalfPixel) {
    const double exact = (i + 0.5) * inputs / outputs - 0.5;
    position = exact > 0 ? exact : 0;
  }
  const auto low = static_cast<int64_t>(position);
  return {low, low + 1 < inputs ? low + 1 : inputs - 1, position - low};
}

}  // namespace caffe::kernels
