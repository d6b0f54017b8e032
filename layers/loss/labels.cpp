#include "layers/loss/labels.hpp"

#include "base/check.hpp"

namespace caffe {
namespace {

bool HasAxis(const Shape& shape, int axis) { return -shape.rank() <= axis && axis < shape.rank(); }

// Advice for bottoms that would fit the other way round.
const char* SwapAdvice(const Shape& first, int axis, const Shape& second) {
  const bool fits =
      HasAxis(second, axis) && second.With(second.Axis(axis), 1).count() == first.count();
  return fits ? " Are its bottoms swapped? The scores come first, then the labels." : "";
}

}  // namespace

int ClassAxis(const Shape& scores, int axis, const Shape& labels) {
  DOPPIO_REQUIRE(HasAxis(scores, axis),
                 "its scores are {} and its labels {}, so the scores have no axis {} of classes.{}",
                 scores, labels, axis, SwapAdvice(scores, axis, labels));
  const int class_axis = scores.Axis(axis);
  const int64_t needed = scores.With(class_axis, 1).count();
  DOPPIO_REQUIRE(
      labels.count() == needed,
      "scores of {}, with classes along axis {}, need {} labels, but the labels are {}.{}", scores,
      class_axis, needed, labels, SwapAdvice(scores, axis, labels));
  return class_axis;
}

Shape ScoreMatrixShape(const Shape& scores, const Shape& labels) {
  const Shape matrix = {scores[scores.Axis(0)], scores.count(1)};
  DOPPIO_REQUIRE(labels.count() == matrix[0],
                 "scores of {} need {} labels, one for each item, but the labels are {}.{}", scores,
                 matrix[0], labels, SwapAdvice(scores, 1, labels));
  return matrix;
}

}  // namespace caffe
