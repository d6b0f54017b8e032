#pragma once

#include <memory>

#include "solvers/parallel/communicator.hpp"
#include "solvers/parallel/transport.hpp"

namespace caffe {

// A communicator that sums over `transport` on a background thread, while the caller computes. A
// tensor on a GPU is copied through the host.
std::shared_ptr<Communicator> MakeHostCommunicator(std::unique_ptr<Transport> transport);

}  // namespace caffe
