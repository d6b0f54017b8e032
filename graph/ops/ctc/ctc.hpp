// Connectionist temporal classification. kernels/ctc/ctc.hpp says what each function gives.
#pragma once

#include "graph/graph.hpp"
#include "kernels/ctc/ctc.hpp"

namespace caffe::graph {

// log_probabilities: (T, N, classes), labels: (N, L) -> (N).
Value CtcLoss(Value log_probabilities, Value labels, int64_t blank);

// No gradient flows through these two.

// paths: (T, N) -> (N, T).
Value CtcCollapse(Value paths, int64_t blank, bool merge_runs);
// read: (N, T), truth: (N, L) -> (2).
Value CtcAccuracies(Value read, Value truth, const kernels::CtcAlphabet& alphabet);

}  // namespace caffe::graph
