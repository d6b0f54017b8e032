// A Solver that is one of several ranks.
#include <memory>
#include <utility>

#include "framework/batch_share.hpp"
#include "solvers/parallel/replica.hpp"
#include "solvers/solver.hpp"

namespace caffe {

template <typename Dtype>
void Solver<Dtype>::JoinRanks(std::shared_ptr<Communicator> ranks) {
  for (const auto& layer : net_->layers()) {
    if (auto* const source = dynamic_cast<ShardsBatches*>(layer.get())) {
      source->SetShard(ranks->rank(), ranks->size());
    }
  }
  replica_ = std::make_shared<Replica<Dtype>>(std::move(ranks), net_.get());
}

template <typename Dtype>
Communicator* Solver<Dtype>::ranks() const {
  return replica_ != nullptr ? replica_->ranks() : nullptr;
}

template <typename Dtype>
double Solver<Dtype>::MeanOverRanks(double value) const {
  return replica_ != nullptr ? SumOverRanks(ranks(), {value})[0] / ranks()->size() : value;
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

}  // namespace caffe
