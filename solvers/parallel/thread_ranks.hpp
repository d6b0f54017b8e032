// Ranks that are threads of one process.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "solvers/parallel/communicator.hpp"

namespace caffe {

// The communicators of one group, indexed by rank.
using Communicators = std::vector<std::shared_ptr<Communicator>>;

// A group whose ranks communicate through the process's memory.
Communicators InProcessCommunicators(int size);

// Calls `run` with each communicator, each on a new thread, and waits for them all. If one throws,
// the group is aborted and that first exception is rethrown.
void RunOnThreads(const Communicators& group,
                  const std::function<void(const std::shared_ptr<Communicator>&)>& run);

}  // namespace caffe
