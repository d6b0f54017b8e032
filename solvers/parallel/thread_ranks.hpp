// Ranks that are threads of one process.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "solvers/parallel/communicator.hpp"

namespace caffe {

// All the ends of one group, by rank.
using Communicators = std::vector<std::shared_ptr<Communicator>>;

// A group that exchanges through the process's memory.
Communicators InProcessCommunicators(int size);

// Calls `run` with each communicator, on a new thread for each, and waits for them. When one
// throws, the group is aborted, and that first exception is passed on.
void RunOnThreads(const Communicators& group,
                  const std::function<void(const std::shared_ptr<Communicator>&)>& run);

}  // namespace caffe
