#include "solvers/ranks.hpp"

#include <array>
#include <utility>

#include "base/check.hpp"
#include "framework/batch_share.hpp"
#include "solvers/parallel/replica.hpp"
#include "solvers/registry.hpp"
#include "solvers/run_state.hpp"

namespace caffe {
namespace {

// The built-in streams are the same on every rank, which takes its own part of what they give.
// Code written for Caffe expects each rank to draw other numbers.
void SeedRank(const SolverParameter& param, Communicator* ranks) {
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
void Solver<Dtype>::JoinRanks(std::shared_ptr<Communicator> ranks) {
  for (const auto& layer : net_->layers()) {
    if (auto* const source = dynamic_cast<SharesBatches*>(layer.get())) {
      source->TakeShare(ranks->rank(), ranks->size());
    }
  }
  replica_ = std::make_shared<Replica<Dtype>>(std::move(ranks), net_.get());
}

template <typename Dtype>
Communicator* Solver<Dtype>::ranks() const {
  return replica_ != nullptr ? replica_->ranks() : nullptr;
}

template <typename Dtype>
bool Solver<Dtype>::is_first_rank() const {
  return replica_ == nullptr || ranks()->rank() == 0;
}

template <typename Dtype>
double Solver<Dtype>::MeanOverRanks(double value) const {
  return replica_ != nullptr ? SumOverRanks(ranks(), {value})[0] / ranks()->size() : value;
}

template <typename Dtype>
void Solver<Dtype>::AlignRanks(int64_t batch_size) {
  int64_t weights = 0;
  for (const Blob<Dtype>* weight : net_->learnable_params()) {
    weights += weight->dims().count();
  }
  const std::array<std::pair<const char*, int64_t>, 4> facts = {{
      {"the first iteration", iter_},
      {"max_iter", param_.max_iter()},
      {"the batch size", batch_size},
      {"the number of weights", weights},
  }};
  for (const auto& [name, value] : facts) {
    const auto by_rank = GatherFromRanks(ranks(), {static_cast<double>(value)});
    for (size_t rank = 1; rank < by_rank.size(); ++rank) {
      DOPPIO_REQUIRE(by_rank[rank] == by_rank[0],
                     "{} is {} on rank 0, but {} on rank {}. Every machine needs the same solver, "
                     "net and snapshot: keep them in a folder that all of them share.",
                     name, by_rank[0][0], by_rank[rank][0], rank);
    }
  }
  replica_->BroadcastWeights();
}

// A request for a snapshot goes first, and one to stop waits for the next call.
template <typename Dtype>
SolverAction::Enum Solver<Dtype>::AgreeOnRequest(SolverAction::Enum own) {
  if (replica_ == nullptr) {
    return own;
  }
  const vector<double> votes = SumOverRanks(
      ranks(), {own == SolverAction::SNAPSHOT ? 1.0 : 0.0, own == SolverAction::STOP ? 1.0 : 0.0});
  stop_is_agreed_ = stop_is_agreed_ || votes[1] > 0;
  if (votes[0] > 0) {
    return SolverAction::SNAPSHOT;
  }
  return std::exchange(stop_is_agreed_, false) ? SolverAction::STOP : SolverAction::NONE;
}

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
