// From signals to what a solver should do about them.
#pragma once

#include "solvers/solver.hpp"

namespace caffe {

// From now on SIGINT and SIGHUP ask for these actions, and SIGTERM for a stop. SIGUSR1, SIGUSR2,
// SIGXCPU and SIGPIPE, where they would kill the process, are "fatal", and count as SIGTERM.
void CatchSignals(SolverAction::Enum on_sigint, SolverAction::Enum on_sighup);

// The solver's action function. A request for a snapshot is returned once, and before any stop.
SolverAction::Enum TakeSignalledAction();

// Whether SIGTERM has come.
bool WasTerminated();
bool HadFatalSignal();
// For the end of a run: throws if a fatal signal has come.
void RequireNoFatalSignal();

}  // namespace caffe
