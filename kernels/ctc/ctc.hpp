// Connectionist temporal classification, over T steps of N items. A path has a class for each step.
// It spells the labels that are left when its runs are merged and its blanks are dropped.
//
// Labels are (N, L), in any element type. Blanks in a row are padding, and a negative number ends
// it. Any other that is not a class is an error.
#pragma once

#include <cstdint>

#include "kernels/kernel.hpp"

namespace caffe::kernels {

struct CtcAlphabet {
  int64_t classes;
  int64_t blank;
};

struct CtcLosses {
  Tensor values;       // (N).
  Tensor derivatives;  // (T, N, classes): of each item's loss.
};

// -ln of the chance that a path spells an item's labels; 0 for an item that no path can spell.
// log_probabilities: (T, N, classes).
extern Kernel<CtcLosses(const Context&, const Tensor& log_probabilities, const Tensor& labels,
                        int64_t blank)>
    CtcLoss;

// paths: (T, N) -> (N, T), in their type: what each spells, then -1s.
extern Kernel<Tensor(const Context&, const Tensor& paths, int64_t blank, bool merge_runs)>
    CtcCollapse;

// Of two sets of labels -> (2), in the type of `truth`: 1 minus the mean edit distance, as a share
// of the longer sequence; and the share of items that are right in full, and not empty.
extern Kernel<Tensor(const Context&, const Tensor& read, const Tensor& truth, const CtcAlphabet&)>
    CtcAccuracies;

}  // namespace caffe::kernels
