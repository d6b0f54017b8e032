#pragma once

#include <string>

#include "base/shape.hpp"
#include "graph/ops/losses/labels.hpp"

namespace caffe {

// The axis of the classes in `scores`. Throws unless there is one label for each position along the
// other axes.
int ClassAxis(const Shape& scores, int axis, const Shape& labels);

// (batch, classes), for a loss that flattens each sample of `scores`. Throws unless there is one
// label for each sample.
Shape ScoreMatrixShape(const Shape& scores, const Shape& labels);

// The attributes of labels that use the ignore_label of `options`. `block` is the name of those
// options in a prototxt, for error messages.
template <typename Options>
graph::LabelAttributes LabelAttributesOf(int axis, const Options& options, const char* block) {
  return {axis, options.has_ignore_label(), options.ignore_label(),
          std::string("If that label marks what to leave out, give it as ignore_label in ") +
              block + "."};
}

}  // namespace caffe
