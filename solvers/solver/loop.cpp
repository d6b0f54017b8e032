// Solver's loop: when it iterates, tests, takes a snapshot and stops.
#include <algorithm>
#include <climits>
#include <optional>

#include "solvers/checks/checks.hpp"
#include "solvers/checks/same_run.hpp"
#include "solvers/epochs.hpp"
#include "solvers/int8_training.hpp"
#include "solvers/parallel/replica.hpp"
#include "solvers/snapshots/snapshotter.hpp"
#include "solvers/snapshots/write_checks.hpp"
#include "solvers/solver.hpp"
#include "solvers/testing/tester.hpp"
#include "solvers/weight_average.hpp"

namespace caffe {
namespace {

constexpr int64_t kToTheEnd = INT64_MAX;

}  // namespace

template <typename Dtype>
void Solver<Dtype>::Solve(const char* resume_file) {
  if (resume_file != nullptr) {
    Restore(resume_file);
  }
  CheckBeforeRunning(checks::kSolve | (iter_ < param_.max_iter() ? checks::kFirstStep : 0U));
  if (param_.snapshot_after_train() || param_.snapshot_best() || param_.snapshot() != 0) {
    snapshotter_->Prepare();
  }
  const int rank_count = replica_ != nullptr ? ranks()->size() : 1;
  const int64_t records_per_step = BatchSizeOf(*net_) * param_.iter_size() * rank_count;
  observer_->OnStart({net_->name(), param_.lr_policy(), resume_file != nullptr ? resume_file : "",
                      iter_, param_.max_iter(), records_per_step, rank_count});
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
  snapshotter_->ReleasePrefix();
}

template <typename Dtype>
void Solver<Dtype>::RunToEnd(bool resumed) {
  const int start_iter = iter_;
  const bool exhausted = RunSteps(kToTheEnd);
  const bool cut_short = exhausted || requested_early_exit_;
  const bool moved = iter_ > start_iter || resumed;
  const bool saved =
      (moved && snapshotter_->Has(iter_)) || (!cut_short && IsDue(param_.snapshot()));
  if (param_.snapshot_after_train() && !saved) {
    Snapshot();
  }
  if (cut_short) {
    return;
  }
  // The pass for the final loss moves BatchNorm's statistics. Caffe tests after it, but a test of
  // all the data is to score the weights as they were saved.
  if (tester_->makes_whole_passes()) {
    snapshotter_->WaitAfter([&] { TestAll(); });
  }
  if (display_due()) {
    UpdateSmoothedLoss(MeanOverRanks(ForwardTrainNet()), first_smoothed_iter_,
                       param_.average_loss());
    observer_->OnFinalLoss(iter_, smoothed_loss_);
  }
  if (!tester_->makes_whole_passes() && IsDue(param_.test_interval())) {
    snapshotter_->WaitAfter([&] { TestAll(); });
  }
}

template <typename Dtype>
void Solver<Dtype>::Step(int iters) {
  if (iters > 0 && !has_stepped_) {
    CheckBeforeRunning(checks::kFirstStep);
  }
  const int64_t stop_iter = std::min<int64_t>(int64_t{iter_} + iters, INT_MAX);
  if (param_.snapshot() != 0 && stop_iter / param_.snapshot() != iter_ / param_.snapshot()) {
    snapshotter_->Prepare();
  }
  RunSteps(stop_iter);
}

template <typename Dtype>
bool Solver<Dtype>::RunSteps(int64_t stop_iter) {
  const bool to_the_end = stop_iter == kToTheEnd;
  requested_early_exit_ = false;
  if (!snapshotter_->run_state().BeforeSteps()) {
    RestartSmoothedLoss();
  }
  smoothed_loss_ = 0;
  iteration_timer_.Stop();
  iteration_timer_.Start();
  iterations_last_ = iter_;
  bool exhausted = false;
  snapshotter_->WaitAfter([&] {
    while (iter_ < (to_the_end ? param_.max_iter() : stop_iter) && !requested_early_exit_ &&
           !exhausted) {
      net_->ClearParamDiffs();
      if (IsDue(param_.test_interval()) && (iter_ > 0 || param_.test_initialization())) {
        TestAll();
        exhausted = to_the_end && tester_->should_stop_early();
      }
      if (!requested_early_exit_ && !exhausted) {
        Iterate();
        HandleRequestedAction(IsDue(param_.snapshot()));
      }
    }
  });
  if (exhausted) {
    observer_->OnEarlyStop(iter_, tester_->monitor()->best());
  }
  return exhausted;
}

template <typename Dtype>
void Solver<Dtype>::CheckBeforeRunning(unsigned occasions) {
  if (has_stepped_) {
    occasions &= ~checks::kFirstStep;
  } else if (replica_ != nullptr) {
    checks::RequireSameRunOnAllRanks(this, snapshotter_->restored_from());
    replica_->BroadcastWeights();
  }
  const bool ends_in_snapshot = (occasions & checks::kSolve) != 0 && param_.snapshot_after_train();
  if (param_.snapshot() != 0 || param_.snapshot_best() || ends_in_snapshot) {
    CheckSnapshotFormat(param_, *net_, HistoryElements() + average_->elements());
  }
  if ((occasions & checks::kFirstStep) != 0) {
    GetLearningRate();
  }
  checks::Check(checks::TrainingJob(this), occasions);
  if ((occasions & checks::kFirstStep) != 0) {
    PrepareInt8Training(this);
  }
  has_stepped_ = has_stepped_ || (occasions & checks::kFirstStep) != 0;
}

template <typename Dtype>
SolverAction::Enum Solver<Dtype>::GetRequestedAction() {
  return action_request_function_ ? action_request_function_() : SolverAction::NONE;
}

template <typename Dtype>
void Solver<Dtype>::HandleRequestedAction(bool snapshot_due) {
  const SolverAction::Enum request = AgreeOnRequest(GetRequestedAction());
  if (request == SolverAction::SNAPSHOT) {
    Snapshot();
  } else if (snapshot_due) {
    snapshotter_->Start();
  }
  snapshotter_->Poll();
  if (request == SolverAction::STOP) {
    requested_early_exit_ = true;
  }
}

template <typename Dtype>
void Solver<Dtype>::TestAll() {
  snapshotter_->run_state().BeforeTests();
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
  const std::optional<TestResults> results = tester_->Run(test_net_id, iter_, ranks(), [&] {
    HandleRequestedAction(/*snapshot_due=*/false);
    return requested_early_exit_;
  });
  if (!results) {
    observer_->OnTestInterrupted();
    return;
  }
  observer_->OnTestResults(*results);
  if (tester_->RecordResults(*results)) {
    observer_->OnBestTest(tester_->monitor()->best());
    if (param_.snapshot_best()) {
      snapshotter_->KeepAsBest();
    }
  }
}

}  // namespace caffe
