#pragma once

#include "graph/ops/shape.hpp"
#include "graph/ops/typed/functions.hpp"
#include "layers/operators/node.hpp"

namespace caffe::operators {

// Converts `y`, which was computed in floating point from `images`, back to their type by rounding,
// if that is an integer type.
inline Value RoundToImageType(Value y, Value images) {
  return IsInteger(images.element())
             ? graph::Cast(graph::Transform(kernels::Unary::kRound, y), images.element())
             : y;
}

}  // namespace caffe::operators
