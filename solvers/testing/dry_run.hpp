#pragma once

#include "solvers/solver.hpp"

namespace caffe {

// Runs one batch of each test net to find errors early, then rewinds the data. Skips a net whose
// forward pass might have other side effects: one that writes files, has a layer that is not built
// in, or has a data source that the program feeds.
void DryRunTests(Solver<float>* solver);

}  // namespace caffe
