// Quantisation to small integers, and integer matrix products.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// Rounds `steps` to the nearest integers, and adds the zero point, which broadcasts to `steps`. The
// result has the zero point's type, and is clamped to its range. The gradient is straight-through,
// and zero where the result is clamped.
Value Quantize(Value steps, Value zero_point);

// (a - a_zero) (b - b_zero), exactly and in int32. The factors are int8 or uint8, and shaped as for
// MatMul. A zero point has the type of its factor, and broadcasts to it.
Value MatMulInteger(Value a, Value a_zero, Value b, Value b_zero);

}  // namespace caffe::graph
