// Translating signals into solver actions.
#pragma once

#include "solvers/solver.hpp"

namespace caffe {

// From now on SIGINT and SIGHUP ask for these actions, and SIGTERM for a stop. SIGUSR1, SIGUSR2,
// SIGXCPU and SIGPIPE, where they would kill the process, are "fatal", and count as SIGTERM.
void CatchSignals(SolverAction::Enum on_sigint, SolverAction::Enum on_sighup);

// The solver's action function. A request for a snapshot is returned once, and before any stop.
SolverAction::Enum TakeSignalledAction();

// Whether SIGTERM was received.
bool WasTerminated();
bool HadFatalSignal();
// Call at the end of a run. Throws if a fatal signal was received.
void RequireNoFatalSignal();

}  // namespace caffe
