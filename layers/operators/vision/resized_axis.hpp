// What Resize does along one axis: where each output position lies, and how it is interpolated.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/spatial/taps.hpp"
#include "layers/operators/attributes.hpp"

namespace caffe::operators {

// The attributes that all axes share.
struct ResizeMethod {
  enum Mode { kNearest, kLinear, kCubic };
  enum Transformation {
    kHalfPixel,
    kHalfPixelSymmetric,
    kPytorchHalfPixel,
    kAlignCorners,
    kAsymmetric,
    kTfHalfPixelForNn,
    kTfCropAndResize,
  };
  enum Rounding { kRoundPreferFloor, kRoundPreferCeil, kFloor, kCeil };

  explicit ResizeMethod(const Attributes& node);

  Mode mode;
  Transformation transformation;
  Rounding rounding;
  double cubic_parameter;
  bool antialias;
  bool exclude_outside;
};

struct ResizedAxis {
  bool IsUnchanged() const { return output == input && scale == 1 && start == 0 && end == 1; }
  // Where output position `i` lies in the input.
  double Place(int64_t i) const;
  // Whether that is outside the input, in a crop.
  bool IsExtrapolated(int64_t i) const;
  // The input position for each output position.
  Integers NearestPositions() const;
  kernels::Taps Taps() const;

  const ResizeMethod* method;
  int64_t input;  // At least 1, unless the output is empty.
  int64_t output;
  double scale = 1;
  // Of a crop, as fractions of the input.
  double start = 0;
  double end = 1;
};

}  // namespace caffe::operators
