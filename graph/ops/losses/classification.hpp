// One-hot labels and accuracy. No gradient flows through these.
#pragma once

#include <cstdint>

#include "graph/graph.hpp"
#include "graph/ops/losses/labels.hpp"

namespace caffe::graph {

// The result has the scores' `shape`: 1 at each label and 0 elsewhere, and all 0 for an ignored
// label.
Value OneHot(Value labels, const Shape& shape, const LabelAttributes& attributes);

struct Accuracies {
  Value overall;   // A scalar.
  Value by_class;  // (classes).
};

// The fraction of labels that are among the `top_k` scores.
Accuracies TopKAccuracy(Value scores, Value labels, int64_t top_k,
                        const LabelAttributes& attributes);

}  // namespace caffe::graph
