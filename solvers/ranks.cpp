#include "solvers/ranks.hpp"

#include "solvers/parallel/agreement.hpp"
#include "solvers/registry.hpp"
#include "solvers/snapshots/run_state.hpp"

namespace caffe {
namespace {

// The built-in streams are the same on every rank, which takes its own part of what they give.
// Code written for Caffe expects each rank to draw other numbers.
void SeedRank(const SolverParameter& param, Communicator* ranks) {
  RequireSameOnAllRanks(ranks, {{"random_seed", std::to_string(param.random_seed())}});
  const auto own =
      static_cast<int64_t>(param.random_seed() >= 0 ? param.random_seed() : Caffe::random().Next());
  const Tensor agreed = Tensor::FromVector<int64_t>({1}, {own});
  ranks->Broadcast(agreed);
  const uint64_t seed = agreed.ToVector<int64_t>()[0];
  Caffe::set_random_seed(seed);
  Caffe::rng_stream() = Caffe::RNG(seed + ranks->rank());
}

}  // namespace

template <typename Dtype>
std::unique_ptr<Solver<Dtype>> CreateRankSolver(SolverParameter param,
                                                const std::shared_ptr<Communicator>& ranks) {
  Caffe::set_solver_count(ranks->size());
  Caffe::set_solver_rank(ranks->rank());
  SeedRank(param, ranks.get());
  param.clear_random_seed();
  std::unique_ptr<Solver<Dtype>> solver(SolverRegistry<Dtype>::CreateSolver(param));
  Caffe::random() = StreamOfRank(Caffe::random());
  if (ranks->size() > 1) {
    solver->JoinRanks(ranks);
  }
  if (ranks->rank() > 0) {
    solver->set_observer(nullptr);
  }
  return solver;
}

template <typename Dtype>
void TrainOnThreads(const SolverParameter& param, const Communicators& group,
                    const std::function<void(int)>& set_up,
                    const std::function<void(Solver<Dtype>*)>& train) {
  RunOnThreads(group, [&](const std::shared_ptr<Communicator>& ranks) {
    set_up(ranks->rank());
    train(CreateRankSolver<Dtype>(param, ranks).get());
  });
}

#define DOPPIO_INSTANTIATE_RANKS(Dtype)                                                           \
  template std::unique_ptr<Solver<Dtype>> CreateRankSolver(SolverParameter,                       \
                                                           const std::shared_ptr<Communicator>&); \
  template void TrainOnThreads(const SolverParameter&, const Communicators&,                      \
                               const std::function<void(int)>&,                                   \
                               const std::function<void(Solver<Dtype>*)>&)
DOPPIO_INSTANTIATE_RANKS(float);
DOPPIO_INSTANTIATE_RANKS(double);
#undef DOPPIO_INSTANTIATE_RANKS

}  // namespace caffe
