#include "layers/linear/operand_axes.hpp"

#include "base/check.hpp"

namespace caffe {

Shape LearnedOperandShape(const Shape& input, int axis, int num_axes) {
  if (num_axes == 0) {
    return {};
  }
  const int first = input.Axis(axis);
  DOPPIO_REQUIRE(
      num_axes >= -1 && num_axes <= input.rank() - first,
      "num_axes is {}, but its bottom of {} has {} axes from axis {} on. Use -1 for all.", num_axes,
      input, input.rank() - first, axis);
  return input.Sub(first, num_axes == -1 ? input.rank() : first + num_axes);
}

Shape AlignedOperandShape(const Shape& input, const Shape& operand, int axis) {
  if (operand.rank() == 0) {
    return {};
  }
  const int end = input.Axis(axis) + operand.rank();
  DOPPIO_REQUIRE(end <= input.rank() && input.Sub(input.Axis(axis), end) == operand,
                 "an operand of {} does not match its bottom of {} from axis {} on.", operand,
                 input, axis);
  return Shape(operand).Append(Shape::Filled(input.rank() - end, 1));
}

}  // namespace caffe
