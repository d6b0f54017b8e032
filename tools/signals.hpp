// From signals to what a solver should do about them.
#pragma once

#include "solvers/solver.hpp"

namespace caffe {

// From now on SIGINT and SIGHUP ask for these actions, and SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU and
// SIGPIPE for a stop.
void CatchSignals(SolverAction::Enum on_sigint, SolverAction::Enum on_sighup);

// The solver's action function. A request for a snapshot is returned once, and before any stop.
SolverAction::Enum TakeSignalledAction();

// Whether one of those five has come.
bool WasTerminated();

}  // namespace caffe
