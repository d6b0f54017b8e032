#pragma once

#include "solvers/solver.hpp"

namespace caffe {

// Runs one batch of each test net to find errors early, then rewinds the data. Leaves out a net
// that a pass might change in other ways: one that writes files, or has a layer that is not built
// in or a source that the program feeds.
void DryRunTests(Solver<float>* solver);

}  // namespace caffe
