#pragma once

#include "solvers/solver.hpp"

namespace caffe {

// Has the solver's snapshots describe its training net, so that Restore throws for a net that would
// resume wrongly: one with another validation split, or with its weights in another order.
template <typename Dtype>
void AddResumeChecks(Solver<Dtype>* solver);

}  // namespace caffe
