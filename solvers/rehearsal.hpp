#pragma once

#include "solvers/solver.hpp"

namespace caffe {

// Runs one batch of each test net and takes it back, so that what is wrong with its data shows now
// and not at the first test. Leaves out a net that a pass might change in other ways: one that
// writes files, or has a layer that is not built in or a source that the program feeds.
void RehearseTests(Solver<float>* solver);

}  // namespace caffe
