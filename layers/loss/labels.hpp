#pragma once

#include "base/error.hpp"
#include "kernels/classification.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The axis of the classes in `scores`. Throws unless there is one label for each place along the
// other axes.
int ClassAxis(const Shape& scores, int axis, const Shape& labels);

// (batch, classes), for a loss that takes each item of `scores` whole. Throws unless there is one
// label for each item.
Shape ScoreMatrixShape(const Shape& scores, const Shape& labels);

// The labels of such a matrix, with none ignored.
inline kernels::Labels LabelsOfRows(const Tensor& values) { return {values, 1, false, 0}; }

// The labels, with the ignore_label of a LossParameter or an AccuracyParameter.
template <typename Options>
kernels::Labels LabelsOf(const Tensor& values, int axis, const Options& options) {
  return {values, axis, options.has_ignore_label(), options.ignore_label()};
}

// Throws `error`; if it is about a bad label, with advice on ignore_label in the block `options`.
[[noreturn]] void FailWithLabelAdvice(const Error& error, const char* options);

// Runs a kernel that checks labels, for a layer that has an ignore_label.
template <typename Action>
auto WithLabelAdvice(const char* options, Action action) -> decltype(action()) {
  try {
    return action();
  } catch (const Error& error) {
    FailWithLabelAdvice(error, options);
  }
}

// The mode that `param` asks for, by `normalization` or the older `normalize`.
LossParameter::NormalizationMode NormalizationOf(const LossParameter& param,
                                                 LossParameter::NormalizationMode fallback);

// The scalar, at least 1, that a summed loss is divided by. `valid` counts the targets that are
// not ignored, of `batch` times `per_item` in all.
Tensor LossDivisor(const Context& context, LossParameter::NormalizationMode mode, int64_t batch,
                   int64_t per_item, const Tensor& valid);

}  // namespace caffe
