#pragma once

#include "solvers/solver.hpp"

namespace caffe::checks {

// Every rank must call this. Throws on all ranks unless they are at the same point of the same run:
// with the same options, nets and data, and resumed from the same snapshot, if any.
template <typename Dtype>
void RequireSameRunOnAllRanks(Solver<Dtype>* solver, const string& restored_from);

}  // namespace caffe::checks
