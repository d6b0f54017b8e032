// Running as one of the processes of an MPI launcher, such as mpirun or srun.
#pragma once

#include <functional>
#include <memory>

#include "solvers/parallel/communicator.hpp"

namespace caffe {

// How many processes the launcher has started; 0 outside one, or with DOPPIO_MPI=off.
int LaunchedRanks();

// mpirun binds each process to one core, or one socket, as if it had no threads. Undoes that,
// unless a binding was asked for. Call it before any thread starts.
void UndoDefaultBinding();

// Joins the launcher's job, takes this rank's share of the machine's cores, and calls `run`. Only
// rank 0 logs. If `run` throws, reports that and ends the whole job.
void RunAsRank(const std::function<void(const std::shared_ptr<Communicator>&)>& run);

}  // namespace caffe
