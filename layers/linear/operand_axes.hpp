#pragma once

#include "base/shape.hpp"

namespace caffe {

// Scale and Bias align an operand with some axes of their input, and broadcast it along the rest.

// The shape of a learned operand: `num_axes` axes of `input` from `axis` on; -1 for all the rest.
Shape LearnedOperandShape(const Shape& input, int axis, int num_axes);

// `operand`, with axes of size 1 appended so that it broadcasts from `axis` of `input`. Throws if
// it does not match there. A scalar matches anywhere.
Shape AlignedOperandShape(const Shape& input, const Shape& operand, int axis);

}  // namespace caffe
