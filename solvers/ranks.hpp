// Data-parallel training: one solver for each rank of a group. See docs/parallel.md.
#pragma once

#include <functional>
#include <memory>

#include "solvers/parallel/thread_ranks.hpp"
#include "solvers/solver.hpp"

namespace caffe {

// The solver of one rank. Every rank calls this on the thread that will train, and then makes the
// same calls of Restore, Step and Solve. Together they train as one solver would with the group's
// size times the batch. Only rank 0 has an observer, and writes files.
//
// It sets the thread's Caffe::solver_rank and solver_count, and its seed.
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
