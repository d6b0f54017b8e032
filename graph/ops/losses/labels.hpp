#pragma once

#include <string>

#include "base/error.hpp"
#include "kernels/classification.hpp"

namespace caffe::graph {

// How an operation reads the labels of scores: (outer..., classes, inner...). They have any shape
// with outer * inner elements, and get no gradient. One that is neither a class nor ignored is an
// error, whose `element` is its position.
struct LabelAttributes {
  int axis = 1;  // Of the classes in the scores.
  bool has_ignored = false;
  int ignored = 0;
  std::string advice;  // If any, a sentence for that error to end with.

  kernels::Labels Of(const Tensor& values) const { return {values, axis, has_ignored, ignored}; }

  // Runs a kernel that checks labels.
  template <typename Action>
  auto WithAdvice(Action action) const {
    try {
      return action();
    } catch (const Error& error) {
      if (error.element() < 0 || advice.empty()) {
        throw;
      }
      throw error.WithAdvice(advice);
    }
  }
};

}  // namespace caffe::graph
