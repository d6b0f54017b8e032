#pragma once

#include <string>

#include "base/error.hpp"
#include "kernels/classification.hpp"

namespace caffe::graph {

// How an operation reads the labels for scores of shape (outer..., classes, inner...). The labels
// have any shape with outer * inner elements, and get no gradient. A label that is neither a class
// nor ignored throws an Error, whose `element` is the label's position.
struct LabelAttributes {
  int axis = 1;  // The class axis of the scores.
  bool has_ignored = false;
  int ignored = 0;
  std::string advice;  // An optional sentence to append to that error.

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
