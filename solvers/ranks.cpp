#include "solvers/ranks.hpp"

#include <utility>

#include "base/check.hpp"
#include "framework/batch_share.hpp"
#include "framework/definition/describe.hpp"
#include "io/prototxt.hpp"
#include "layers/data/record_layer.hpp"
#include "solvers/net_definitions.hpp"
#include "solvers/option_changes.hpp"
#include "solvers/parallel/agreement.hpp"
#include "solvers/parallel/replica.hpp"
#include "solvers/registry.hpp"
#include "solvers/run_state.hpp"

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

void AddDefinition(NetParameter net, vector<RankFact>* facts) {
  for (const LayerParameter& layer : net.layer()) {
    facts->emplace_back(Describe(layer), ToPrototxt(layer));
  }
  net.clear_layer();
  facts->emplace_back("the options of a net", ToPrototxt(net));
}

template <typename Dtype>
void AddRecordCounts(const Net<Dtype>& net, vector<RankFact>* facts) {
  for (const auto& layer : net.layers()) {
    if (const auto* const source = dynamic_cast<const RecordLayer<Dtype>*>(layer.get())) {
      facts->emplace_back("the records of " + Describe(layer->layer_param()),
                          std::to_string(source->stated_records()));
    }
  }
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
void Solver<Dtype>::AlignRanks() {
  SolverParameter options = param_;
  options.clear_device_id();
  options.set_type(type());
  vector<RankFact> facts = OptionsAsText(options);
  facts.emplace_back("the first iteration", std::to_string(iter_));
  facts.emplace_back("the snapshot that they resume", restored_from_);
  AddDefinition(TrainNetDefinition(param_), &facts);
  for (const NetParameter& test_net : TestNetDefinitions(param_)) {
    AddDefinition(test_net, &facts);
  }
  AddRecordCounts(*net_, &facts);
  facts.emplace_back("the names of the classes",
                     fmt::format("{}", fmt::join(net_->class_names(), "/")));
  RequireSameOnAllRanks(ranks(), facts);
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
