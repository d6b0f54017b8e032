#include "solvers/solver.hpp"

#include <algorithm>
#include <climits>
#include <numeric>
#include <optional>
#include <utility>

#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/batch_share.hpp"
#include "framework/registry.hpp"
#include "framework/state_part.hpp"
#include "io/prototxt.hpp"
#include "io/text/upgrade.hpp"
#include "solvers/bad_record.hpp"
#include "solvers/checks/checks.hpp"
#include "solvers/checks/same_run.hpp"
#include "solvers/divergence.hpp"
#include "solvers/epochs.hpp"
#include "solvers/int8_training.hpp"
#include "solvers/log_observer.hpp"
#include "solvers/net_setup.hpp"
#include "solvers/option_changes.hpp"
#include "solvers/options.hpp"
#include "solvers/parallel/replica.hpp"
#include "solvers/preprocessing.hpp"
#include "solvers/queued_pass.hpp"
#include "solvers/schedule.hpp"
#include "solvers/snapshots/resume_checks.hpp"
#include "solvers/snapshots/saved_state.hpp"
#include "solvers/snapshots/snapshot_files.hpp"
#include "solvers/snapshots/snapshotter.hpp"
#include "solvers/snapshots/write_checks.hpp"
#include "solvers/testing/outputs.hpp"
#include "solvers/testing/tester.hpp"
#include "solvers/weight_average.hpp"

namespace caffe {
namespace {

// A ReLU or a max can hide broken weights from the loss, so they are looked at this often.
constexpr int kWeightCheckInterval = 100;

constexpr int64_t kToTheEnd = INT64_MAX;

string IterationName(int iteration) { return fmt::format("iteration {}", iteration); }

}  // namespace

// Setting up.

template <typename Dtype>
Solver<Dtype>::Solver(const SolverParameter& param) : observer_(std::make_shared<LogObserver>()) {
  Init(param);
}

template <typename Dtype>
Solver<Dtype>::Solver(const string& param_file) : Solver(ReadSolver(param_file)) {}

template <typename Dtype>
Solver<Dtype>::~Solver() = default;

template <typename Dtype>
void Solver<Dtype>::Init(const SolverParameter& param) {
  param_ = param;
  UpgradeSolver(&param_);
  const SolverParameter given = param_;
  param_ = InIterations(given, /*epoch_length=*/1);  // Until the data has been counted.
  CheckSolverOptions(param_);
  if (param_.random_seed() >= 0) {
    Caffe::set_random_seed(param_.random_seed() + Caffe::solver_rank());
  }
  InitTrainNet();
  param_ = InIterations(given, EpochLength(given, *net_));
  InitTestNets();
  RecordPreprocessing(net_.get(), test_nets_);
  tester_ = std::make_unique<Tester<Dtype>>(given, &param_, &test_nets_);
  average_ = std::make_unique<WeightAverage<Dtype>>(net_.get(), param_.ema_decay());
  InitSnapshots();
  unmatched_weight_files_ = LoadInitialWeights(param_, net_.get(), test_nets_);
  CheckSnapshotWritePermissions();
  iter_ = 0;
  current_step_ = 0;
}

template <typename Dtype>
void Solver<Dtype>::InitTrainNet() {
  net_ = MakeTrainNet<Dtype>(param_);
  if (param_.recompute()) {
    SetRecompute(true);
  }
}

// Recomputing saves nothing while the net keeps every blob for its caller.
template <typename Dtype>
void Solver<Dtype>::SetRecompute(bool recompute) {
  net_->set_recompute(recompute);
  if (recompute) {
    net_->KeepOnlyOutputs(Net<Dtype>::kForwardAndBackward);
  } else if (!outputs_only_) {
    net_->KeepAll();
  }
}

template <typename Dtype>
void Solver<Dtype>::InitTestNets() {
  test_nets_.clear();
  test_nets_ = MakeTestNets(param_, net_.get());
}

template <typename Dtype>
void Solver<Dtype>::InitSnapshots() {
  SnapshotHooks hooks;
  hooks.capture_state = [this] { return CaptureSolverState(); };
  hooks.write_state = [this](const string& model) { SnapshotSolverState(model); };
  hooks.restore_state = [this](const string& path, bool hdf5) {
    hdf5 ? RestoreSolverStateFromHDF5(path) : RestoreSolverStateFromBinaryProto(path);
  };
  hooks.on_written = [this](const SnapshotFiles& files) { observer_->OnSnapshot(files); };
  snapshotter_ = std::make_unique<Snapshotter<Dtype>>(this, average_.get(), std::move(hooks));
  AddStatePart(
      kLoopPart, [this](StatePart* part) { SaveLoopState(part); },
      [this](const StatePart& part) { RestoreLoopState(part); });
  AddResumeChecks(this);
  if (tester_->monitor() != nullptr) {
    AddStatePart(
        "monitor", [this](StatePart* part) { tester_->monitor()->SaveState(part); },
        [this](const StatePart& part) { tester_->monitor()->RestoreState(part); });
  }
}

template <typename Dtype>
void Solver<Dtype>::set_param(const SolverParameter& param) {
  SolverParameter changed = param;
  *changed.mutable_source_location() = param_.source_location();
  RequireChangeable(param_, changed);
  CheckSolverOptions(changed);
  CheckOptionsOfRule(changed);
  if (has_stepped_) {  // Until then, options may be given in any order.
    checks::Job job = {};
    job.solver = changed;
    checks::Check(job, checks::kChangedOptions);
  }
  snapshotter_->BeforeOptionsChange(changed);
  tester_->BeforeOptionsChange(changed);
  if (changed.average_loss() != param_.average_loss()) {
    RestartSmoothedLoss();
  }
  if (changed.recompute() != param_.recompute()) {
    SetRecompute(changed.recompute());
  }
  param_ = changed;
}

template <typename Dtype>
void Solver<Dtype>::KeepOnlyOutputs() {
  outputs_only_ = true;
  net_->KeepOnlyOutputs(Net<Dtype>::kForwardAndBackward);
  for (const auto& test_net : test_nets_) {
    test_net->KeepOnlyOutputs(Net<Dtype>::kForwardOnly);
  }
}

template <typename Dtype>
void Solver<Dtype>::set_observer(std::shared_ptr<TrainingObserver> observer) {
  observer_ = observer != nullptr ? std::move(observer) : std::make_shared<TrainingObserver>();
}

// The loop.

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
        ObeyRequest(IsDue(param_.snapshot()));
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
void Solver<Dtype>::RestartSmoothedLoss() {
  losses_.clear();
  first_smoothed_iter_ = iter_;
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
SolverAction::Enum Solver<Dtype>::GetRequestedAction() {
  return action_request_function_ ? action_request_function_() : SolverAction::NONE;
}

template <typename Dtype>
void Solver<Dtype>::ObeyRequest(bool snapshot_due) {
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

// Tests.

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
    ObeyRequest(/*snapshot_due=*/false);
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

// Snapshots.

template <typename Dtype>
void Solver<Dtype>::Snapshot() {
  snapshotter_->Start();
  snapshotter_->Wait();
}

// Until the first layer has given another batch, nothing of the next iteration has run, so the
// snapshot is exact. An error on one rank ends the others at once, with no time to write.
template <typename Dtype>
void Solver<Dtype>::SnapshotAfterFailure() {
  const bool exact = between_iterations_ || (position_after_update_ >= 0 &&
                                             position_after_update_ == PositionOfFirstLayer(*net_));
  if (!exact || !param_.snapshot_after_train() || replica_ != nullptr || snapshotter_->Has(iter_)) {
    return;
  }
  try {
    Snapshot();
  } catch (const Error& error) {
    LOG(WARNING) << "There is no closing snapshot. " << error.what();
  }
}

template <typename Dtype>
void Solver<Dtype>::Restore(const char* resume_file) {
  DOPPIO_REQUIRE(resume_file != nullptr, "Restore needs the path of a .solverstate file.");
  snapshotter_->Restore(resume_file);
}

template <typename Dtype>
void Solver<Dtype>::CheckSnapshotWritePermissions() {
  CheckSnapshotPrefix(param_, iter_);
}

template <typename Dtype>
void Solver<Dtype>::ClaimPrefix() {
  snapshotter_->ClaimPrefix();
}

template <typename Dtype>
string Solver<Dtype>::SnapshotFilename(const string& extension) const {
  return SnapshotStem(param_.snapshot_prefix(), iter_) + extension;
}

template <typename Dtype>
string Solver<Dtype>::SnapshotToBinaryProto() {
  return snapshotter_->WriteWeights(/*hdf5=*/false);
}

template <typename Dtype>
string Solver<Dtype>::SnapshotToHDF5() {
  return snapshotter_->WriteWeights(/*hdf5=*/true);
}

template <typename Dtype>
void Solver<Dtype>::AddStatePart(const string& name, std::function<void(StatePart*)> save,
                                 std::function<void(const StatePart&)> restore) {
  snapshotter_->run_state().Add(name, std::move(save), std::move(restore));
}

template <typename Dtype>
vector<StatePart> Solver<Dtype>::SaveParts() const {
  return snapshotter_->run_state().Save();
}

template <typename Dtype>
void Solver<Dtype>::RestoreParts(const vector<StatePart>& parts) {
  RestartSmoothedLoss();
  snapshotter_->run_state().Restore(parts);
}

template <typename Dtype>
void Solver<Dtype>::SaveLoopState(StatePart* part) const {
  part->add_text(type());
  part->add_integer(param_.average_loss());
  part->add_integer(first_smoothed_iter_);
  part->mutable_real()->Add(losses_.begin(), losses_.end());
}

template <typename Dtype>
void Solver<Dtype>::RestoreLoopState(const StatePart& part) {
  if (CountOf(part, 0) == param_.average_loss() && CountOf(part, 1) <= iter_) {
    first_smoothed_iter_ = static_cast<int>(CountOf(part, 1));
    losses_.assign(part.real().begin(), part.real().end());
  }
}

// Ranks.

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

DOPPIO_INSTANTIATE(Solver);

}  // namespace caffe
