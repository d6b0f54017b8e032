// Training with `precision: INT8`.
#pragma once

#include "solvers/solver.hpp"

namespace caffe {

// Call before the first step. Unless input ranges were loaded with the weights, calibrates them on
// the first batches, then rewinds the data if possible. All ranks get the ranges of rank 0. Does
// nothing at any other precision.
template <typename Dtype>
void PrepareInt8Training(Solver<Dtype>* solver);

}  // namespace caffe
