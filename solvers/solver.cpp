#include "solvers/solver.hpp"

#include <memory>
#include <utility>

#include "framework/registry.hpp"
#include "io/prototxt.hpp"
#include "io/text/upgrade.hpp"
#include "solvers/checks/checks.hpp"
#include "solvers/epochs.hpp"
#include "solvers/log_observer.hpp"
#include "solvers/net_setup.hpp"
#include "solvers/option_changes.hpp"
#include "solvers/options.hpp"
#include "solvers/preprocessing.hpp"
#include "solvers/snapshots/resume_checks.hpp"
#include "solvers/snapshots/saved_state.hpp"
#include "solvers/snapshots/snapshotter.hpp"
#include "solvers/testing/tester.hpp"
#include "solvers/weight_average.hpp"

namespace caffe {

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

DOPPIO_INSTANTIATE(Solver);

}  // namespace caffe
