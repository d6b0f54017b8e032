// Labels as numbers to compute with, and how often scores predict them. No gradient flows here.
#pragma once

#include <cstdint>

#include "graph/graph.hpp"
#include "graph/ops/losses/labels.hpp"

namespace caffe::graph {

// Of the scores' `shape`: 1 at each label and 0 elsewhere, so all 0 for an ignored one.
Value OneHot(Value labels, const Shape& shape, const LabelAttributes& attributes);

struct Accuracies {
  Value overall;   // A scalar.
  Value by_class;  // (classes).
};

// The share of labels that are among the `top_k` scores.
Accuracies TopKAccuracy(Value scores, Value labels, int64_t top_k,
                        const LabelAttributes& attributes);

}  // namespace caffe::graph
