#pragma once

#include "solvers/solver.hpp"

namespace caffe {

// Adds a description of the training net to the solver's snapshots, so that Restore throws if the
// net would resume wrongly: with a different validation split, or with its weights in another
// order.
template <typename Dtype>
void AddResumeChecks(Solver<Dtype>* solver);

}  // namespace caffe
