// One iteration of a Solver: the gradients, the loss, the learning rate and the update.
#include <numeric>

#include "base/check.hpp"
#include "solvers/bad_record.hpp"
#include "solvers/divergence.hpp"
#include "solvers/parallel/replica.hpp"
#include "solvers/queued_pass.hpp"
#include "solvers/schedule.hpp"
#include "solvers/solver.hpp"
#include "solvers/testing/outputs.hpp"
#include "solvers/weight_average.hpp"

namespace caffe {
namespace {

// A ReLU or a max can hide broken weights from the loss, so they are looked at this often.
constexpr int kWeightCheckInterval = 100;

string IterationName(int iteration) { return fmt::format("iteration {}", iteration); }

}  // namespace

template <typename Dtype>
void Solver<Dtype>::Iterate() {
  between_iterations_ = false;
  for (Callback* callback : callbacks_) {
    callback->on_start();
  }
  net_->FollowThreadSettings();
  const bool updated = UpdatesDuringBackward();
  const Dtype loss = AccumulateGradients();
  UpdateSmoothedLoss(loss, first_smoothed_iter_, param_.average_loss());
  if (param_.lr_policy() == "plateau") {
    ReduceRateOnPlateau();
  }
  const TrainingProgress progress = {iter_, smoothed_loss_, GetLearningRate(), loss};
  if (display_due()) {
    Display(progress);
  }
  for (Callback* callback : callbacks_) {
    callback->on_gradients_ready();
  }
  if (!updated) {
    ApplyUpdate();
  }
  iter_ = progress.iteration + 1;  // An ApplyUpdate written for Caffe 1.0 does not count.
  average_->Update();
  if (IsDue(kWeightCheckInterval)) {
    RequireFiniteWeights(*net_, iter_);
  }
  between_iterations_ = true;
  position_after_update_ = PositionOfFirstLayer(*net_);
  observer_->OnIteration(progress);
}

template <typename Dtype>
Dtype Solver<Dtype>::AccumulateGradients() {
  Dtype sum = 0;
  for (int batch = 0; batch < param_.iter_size(); ++batch) {
    const auto backward = [&] { BackwardTrainNet(batch == param_.iter_size() - 1); };
    if (net_->context().device() != nullptr) {
      net_->set_debug_info(param_.debug_info() && display_due());
      sum += QueuedPass(iter_, queued_passes_++, net_.get(), backward);
    } else {
      sum += ForwardTrainNet();
      At(IterationName(iter_), backward);
    }
  }
  return MeanOverRanks(sum / param_.iter_size());
}

template <typename Dtype>
Dtype Solver<Dtype>::ForwardTrainNet() {
  net_->set_debug_info(param_.debug_info() && display_due());
  const Dtype loss = At(IterationName(iter_), [&] { return ForwardNamingRecords(net_.get()); });
  RequireFiniteLoss(loss, iter_, net_.get());
  return loss;
}

// The rate of the "plateau" policy depends on this iteration's loss. On a GPU that loss is checked
// only after the backward pass.
template <typename Dtype>
bool Solver<Dtype>::UpdatesDuringBackward() const {
  return !keeps_updates() && callbacks_.empty() && replica_ == nullptr &&
         param_.lr_policy() != "plateau" && net_->context().device() == nullptr &&
         SupportsPerWeightUpdate();
}

template <typename Dtype>
void Solver<Dtype>::BackwardTrainNet(bool last_batch) {
  if (last_batch && UpdatesDuringBackward()) {
    const Dtype rate = GetLearningRate();
    net_->BackwardReporting([&](int weight) { UpdateWeight(weight, rate); }, /*factored=*/true);
  } else if (last_batch && replica_ != nullptr) {
    replica_->BackwardAndAverage();
  } else {
    net_->Backward();
  }
}

template <typename Dtype>
void Solver<Dtype>::UpdateSmoothedLoss(Dtype loss, int start_iter, int average_loss) {
  if (static_cast<int>(losses_.size()) < average_loss) {
    losses_.push_back(loss);
  } else {
    losses_[(iter_ - start_iter) % average_loss] = loss;
  }
  // Summed afresh, as a running sum would keep the rounding error of one huge loss for good.
  smoothed_loss_ = std::accumulate(losses_.begin(), losses_.end(), 0.0) / losses_.size();
}

template <typename Dtype>
void Solver<Dtype>::RestartSmoothedLoss() {
  losses_.clear();
  first_smoothed_iter_ = iter_;
}

template <typename Dtype>
void Solver<Dtype>::ReduceRateOnPlateau() {
  if (static_cast<float>(smoothed_loss_) < minimum_loss_) {
    minimum_loss_ = smoothed_loss_;
    iter_last_event_ = iter_;
  }
  if (current_step_ >= 0 && current_step_ < param_.plateau_winsize_size() &&
      int64_t{iter_} - iter_last_event_ >= param_.plateau_winsize(current_step_)) {
    iter_last_event_ = iter_;
    observer_->OnPlateau(iter_, ++current_step_);
  }
}

template <typename Dtype>
Dtype Solver<Dtype>::GetLearningRate() {
  if (param_.lr_policy() == "plateau") {
    return LearningRate(param_, iter_, current_step_);
  }
  const int step = ScheduleStep(param_, iter_);
  if (step > current_step_ && param_.lr_policy() == "multistep") {
    observer_->OnScheduleStep(iter_, step);
  }
  current_step_ = step;
  return LearningRate(param_, iter_);
}

template <typename Dtype>
void Solver<Dtype>::Display(const TrainingProgress& progress) {
  const double seconds = iteration_timer_.Seconds();
  const double speed = seconds > 0 ? (iter_ - iterations_last_) / seconds : 0;
  iteration_timer_.Start();
  iterations_last_ = iter_;
  observer_->OnDisplay(
      {progress, param_.display(), seconds, speed, OutputValuesOf(*net_, ranks())});
}

}  // namespace caffe
