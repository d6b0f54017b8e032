// Training and testing.
#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include <glog/logging.h>

#include "base/check.hpp"
#include "solvers/bad_record.hpp"
#include "solvers/checks/checks.hpp"
#include "solvers/divergence.hpp"
#include "solvers/epochs.hpp"
#include "solvers/monitor.hpp"
#include "solvers/option_place.hpp"
#include "solvers/outputs.hpp"
#include "solvers/parallel/replica.hpp"
#include "solvers/parallel/test_share.hpp"
#include "solvers/queued_pass.hpp"
#include "solvers/run_files.hpp"
#include "solvers/run_state.hpp"
#include "solvers/schedule.hpp"
#include "solvers/snapshot_series.hpp"
#include "solvers/solver.hpp"
#include "solvers/weight_average.hpp"

namespace caffe {
namespace {

// A ReLU or a max can hide broken weights from the loss, so they are looked at this often.
constexpr int kWeightCheckInterval = 100;

constexpr int64_t kToTheEnd = INT64_MAX;

string IterationName(int iteration) { return fmt::format("iteration {}", iteration); }

}  // namespace

template <typename Dtype>
void Solver<Dtype>::Solve(const char* resume_file) {
  if (resume_file != nullptr) {
    Restore(resume_file);
  }
  CheckBeforeRunning(checks::kSolve | (iter_ < param_.max_iter() ? checks::kFirstStep : 0U));
  if (param_.snapshot_after_train() || param_.snapshot_best() || param_.snapshot() != 0) {
    PrepareForSnapshots();
  }
  const int rank_count = replica_ != nullptr ? ranks()->size() : 1;
  observer_->OnStart({net_->name(), param_.lr_policy(), resume_file != nullptr ? resume_file : "",
                      iter_, param_.max_iter(), RecordsPerStep() * rank_count, rank_count});
  between_iterations_ = false;
  position_after_update_ = -1;
  try {
    RunToEnd(resume_file != nullptr);
  } catch (const Error& error) {
    SnapshotAfterFailure();
    observer_->OnFailure(error.what());
    throw;
  }
  observer_->OnEnd(iter_, requested_early_exit_);
  files_->lock().Release();
}

template <typename Dtype>
void Solver<Dtype>::RunToEnd(bool resumed) {
  const int start_iter = iter_;
  const bool exhausted = RunSteps(kToTheEnd);
  const bool cut_short = exhausted || requested_early_exit_;
  const bool moved = iter_ > start_iter || resumed;
  const bool saved = (moved && snapshots_->Has(iter_)) || (!cut_short && IsDue(param_.snapshot()));
  if (param_.snapshot_after_train() && !saved) {
    Snapshot();
  }
  if (!cut_short && display_due()) {
    UpdateSmoothedLoss(MeanOverRanks(ForwardTrainNet()), first_smoothed_iter_,
                       param_.average_loss());
    observer_->OnFinalLoss(iter_, smoothed_loss_);
  }
  if (!cut_short && IsDue(param_.test_interval())) {
    WithSnapshotsFinished([&] { TestAll(); });
  }
}

template <typename Dtype>
void Solver<Dtype>::Step(int iters) {
  if (iters > 0 && !has_stepped_) {
    CheckBeforeRunning(checks::kFirstStep);
  }
  const int64_t stop_iter = std::min<int64_t>(int64_t{iter_} + iters, INT_MAX);
  if (param_.snapshot() != 0 && stop_iter / param_.snapshot() != iter_ / param_.snapshot()) {
    PrepareForSnapshots();
  }
  RunSteps(stop_iter);
}

template <typename Dtype>
bool Solver<Dtype>::RunSteps(int64_t stop_iter) {
  const bool to_the_end = stop_iter == kToTheEnd;
  requested_early_exit_ = false;
  if (!run_state_->BeforeSteps()) {
    losses_.clear();
    first_smoothed_iter_ = iter_;
  }
  smoothed_loss_ = 0;
  iteration_timer_.Stop();
  iteration_timer_.Start();
  iterations_last_ = iter_;
  bool exhausted = false;
  WithSnapshotsFinished([&] {
    while (iter_ < (to_the_end ? param_.max_iter() : stop_iter) && !requested_early_exit_ &&
           !exhausted) {
      net_->ClearParamDiffs();
      if (IsDue(param_.test_interval()) && (iter_ > 0 || param_.test_initialization())) {
        TestAll();
        exhausted = to_the_end && monitor_ != nullptr && monitor_->is_exhausted();
      }
      if (!requested_early_exit_ && !exhausted) {
        Iterate();
        ObeyRequest(IsDue(param_.snapshot()));
      }
    }
  });
  if (exhausted) {
    observer_->OnEarlyStop(iter_, monitor_->best());
  }
  return exhausted;
}

template <typename Dtype>
void Solver<Dtype>::CheckBeforeRunning(unsigned occasions) {
  if (has_stepped_) {
    occasions &= ~checks::kFirstStep;
  } else if (replica_ != nullptr) {
    AlignRanks();
  }
  const bool ends_in_snapshot = (occasions & checks::kSolve) != 0 && param_.snapshot_after_train();
  if (param_.snapshot() != 0 || param_.snapshot_best() || ends_in_snapshot) {
    CheckSnapshotFormat();
  }
  if ((occasions & checks::kFirstStep) != 0) {
    GetLearningRate();
  }
  checks::Check(checks::TrainingJob(this), occasions);
  has_stepped_ = has_stepped_ || (occasions & checks::kFirstStep) != 0;
}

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
    FollowPlateau();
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
         UpdatesWeightsSingly();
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
void Solver<Dtype>::FollowPlateau() {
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

template <typename Dtype>
void Solver<Dtype>::TestAll() {
  run_state_->BeforeTests();
  for (size_t i = 0; i < test_nets_.size() && !requested_early_exit_; ++i) {
    Test(i);
  }
}

template <typename Dtype>
void Solver<Dtype>::Test(int test_net_id) {
  Net<Dtype>& test_net = *test_nets_.at(test_net_id);
  observer_->OnTestStart(iter_, test_net_id);
  test_net.ShareTrainedLayersWith(net_.get());  // The caller may have replaced a weight's blob.
  const auto averaged = average_->Show();
  test_net.set_debug_info(param_.debug_info() && display_due());
  TestResults results = {iter_, test_net_id, {}, param_.test_compute_loss(), 0};
  OutputMeans outputs(param_);
  const int batches = param_.test_iter(test_net_id);
  const WholePass* pass = whole_passes_.empty() ? nullptr : &whole_passes_[test_net_id];
  const double all = pass != nullptr ? batches - 1 + pass->ShareOf(batches - 1) : batches;
  const TestShare<Dtype> own(ranks(), &test_net, batches);
  for (int turn = 0; turn < own.turns(); ++turn) {
    ObeyRequest(/*snapshot_due=*/false);
    if (requested_early_exit_) {
      observer_->OnTestInterrupted();
      return;
    }
    if (!own.HasBatch(turn)) {
      continue;
    }
    const double share = pass != nullptr ? pass->ShareOf(own.first() + turn) : 1;
    const Dtype loss = At("testing at " + IterationName(iter_), [&] {
      return share < 1 ? pass->ForwardRemainder(&test_net) : ForwardNamingRecords(&test_net);
    });
    results.loss += share * loss / all;
    outputs.Add(test_net, share);
  }
  if (replica_ != nullptr) {
    own.Finish();
    results.loss = SumOverRanks(ranks(), {results.loss})[0];
    outputs.PoolOverRanks(test_net, ranks());
  }
  results.outputs = outputs.Means();
  observer_->OnTestResults(results);
  if (monitor_ != nullptr && test_net_id == 0) {
    FollowTest(results);
  }
}

template <typename Dtype>
void Solver<Dtype>::FollowTest(const TestResults& results) {
  monitor_->Add(results);
  if (monitor_->best().iteration != iter_) {
    return;
  }
  observer_->OnBestTest(monitor_->best());
  if (param_.snapshot_best() && writes_files() && snapshots_->Has(iter_)) {
    CollectSnapshot(/*wait=*/true);
    snapshots_->MarkBest(iter_);
  } else if (param_.snapshot_best()) {
    StartSnapshot(/*of_best_test=*/true);
  }
}

template <typename Dtype>
SolverAction::Enum Solver<Dtype>::GetRequestedAction() {
  return action_request_function_ ? action_request_function_() : SolverAction::NONE;
}

template <typename Dtype>
void Solver<Dtype>::ObeyRequest(bool snapshot_due) {
  const SolverAction::Enum request = AgreeOnRequest(GetRequestedAction());
  if (request == SolverAction::SNAPSHOT) {
    Snapshot();
  } else if (snapshot_due) {
    StartSnapshot(/*of_best_test=*/false);
  }
  CollectSnapshot(/*wait=*/false);
  if (request == SolverAction::STOP) {
    requested_early_exit_ = true;
  }
}

}  // namespace caffe
