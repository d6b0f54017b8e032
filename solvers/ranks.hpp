// Data-parallel training: one solver for each rank of a group. See docs/parallel.md.
#pragma once

#include <functional>
#include <memory>

#include "solvers/parallel/thread_ranks.hpp"
#include "solvers/solver.hpp"

namespace caffe {

// Creates the solver of one rank. Every rank calls this on the thread that will train, and then
// makes the same calls to Restore, Step and Solve. The result equals training one solver with the
// batch size multiplied by the number of ranks. Only rank 0 has an observer and writes files.
//
// Also sets the calling thread's Caffe::solver_rank, solver_count and random seed.
template <typename Dtype>
std::unique_ptr<Solver<Dtype>> CreateRankSolver(SolverParameter param,
                                                const std::shared_ptr<Communicator>& ranks);

// For each rank of `group`, on a thread of its own: calls `set_up` with the rank, which may choose
// a device; makes the rank's solver; and calls `train` with it. Throws the first failure.
template <typename Dtype>
void TrainOnThreads(const SolverParameter& param, const Communicators& group,
                    const std::function<void(int)>& set_up,
                    const std::function<void(Solver<Dtype>*)>& train);

}  // namespace caffe
