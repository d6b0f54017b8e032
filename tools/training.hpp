// What `train` and `finetune` share.
#pragma once

#include <string>

#include "solvers/solver.hpp"
#include "tools/terminal/training_report.hpp"

namespace caffe {

// Applies each --set. A prefix that is a folder takes the name of the solver's file.
void ApplySetFlags(const std::string& solver_file, SolverParameter* settings);

// Throws on a wrong --sigint_effect or --sighup_effect.
void CheckSignalFlags();

// What each rank does, or the only solver: checks the job, and trains with progress, metrics and
// signals, from `snapshot` unless that is empty. Returns the last tests.
LatestTests Train(const std::string& snapshot, Solver<float>* solver);

}  // namespace caffe
