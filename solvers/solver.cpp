// Setting a solver up.
#include "solvers/solver.hpp"

#include <algorithm>
#include <utility>

#include <boost/make_shared.hpp>
#include <glog/logging.h>

#include "framework/net_load_report.hpp"
#include "framework/net_weight_files.hpp"
#include "framework/registry.hpp"
#include "io/prototxt.hpp"
#include "io/upgrade.hpp"
#include "solvers/checks/checks.hpp"
#include "solvers/freezing.hpp"
#include "solvers/log_observer.hpp"
#include "solvers/monitor.hpp"
#include "solvers/net_definitions.hpp"
#include "solvers/option_changes.hpp"
#include "solvers/option_place.hpp"
#include "solvers/options.hpp"
#include "solvers/preprocessing.hpp"
#include "solvers/run_files.hpp"
#include "solvers/run_state.hpp"
#include "solvers/snapshot_series.hpp"
#include "solvers/weight_average.hpp"

namespace caffe {
namespace {

// A thread that has chosen its device keeps it, as in Caffe.
Device* DeviceFor(const SolverParameter& solver) {
  if (!solver.has_solver_mode() || solver.solver_mode() != SolverParameter::GPU ||
      Caffe::placement() != 0 || !Caffe::plan_enabled()) {
    return Caffe::device();
  }
  try {
    return &Device::Open(solver.device_id());
  } catch (const Error& error) {
    if (Device::Count() > 0) {
      throw error.At(PlaceOf(solver, "device_id"));
    }
    if (Caffe::root_solver()) {
      LOG_FIRST_N(WARNING, 1) << PlaceOf(solver, "solver_mode") << ": solver_mode is GPU, but "
                              << error.what() << " Using the CPU.";
    }
    return nullptr;
  }
}

}  // namespace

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
  whole_passes_.clear();
  for (int i = 0; given.test_iter().empty() && i < param_.test_iter_size(); ++i) {
    whole_passes_.emplace_back(given, *test_nets_[i]);
    param_.set_test_iter(i, whole_passes_[i].batches());
  }
  InitSnapshots();
  average_ = std::make_unique<WeightAverage<Dtype>>(net_.get(), param_.ema_decay());
  AddStatePart(
      "average", [this](StatePart* part) { average_->Save(part); },
      [this](const StatePart& part) { average_->Restore(part); });
  LoadInitialWeights();
  CheckSnapshotWritePermissions();
  iter_ = 0;
  current_step_ = 0;
}

template <typename Dtype>
void Solver<Dtype>::InitTrainNet() {
  net_ = boost::make_shared<Net<Dtype>>(TrainNetDefinition(param_));
  net_->set_device(DeviceFor(param_));
  FreezeWeights(param_, net_.get());
}

template <typename Dtype>
void Solver<Dtype>::InitTestNets() {
  test_nets_.clear();
  for (const NetParameter& definition : TestNetDefinitions(param_)) {
    const auto test_net = boost::make_shared<Net<Dtype>>(definition);
    test_net->set_device(net_->context().device());
    test_net->set_allocator(net_->context().allocator);
    test_net->ShareTrainedLayersWith(net_.get());
    test_nets_.push_back(test_net);
  }
}

template <typename Dtype>
void Solver<Dtype>::LoadInitialWeights() {
  vector<string> files;
  for (int i = 0; i < param_.weights_size(); ++i) {
    for (const string& file : SplitWeightFiles(param_.weights(i))) {
      files.push_back(FindFileOf(param_, "weights", i, file));
    }
  }
  if (files.empty()) {
    return;
  }
  vector<Net<Dtype>*> nets = {net_.get()};
  for (const auto& test_net : test_nets_) {
    nets.push_back(test_net.get());
  }
  const LoadReport report = LoadWeightFiles(files, nets);
  LogLoadReport(report, fmt::format("{}", fmt::join(files, ", ")));
  unmatched_weight_files_ = report.unmatched_files;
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
  CollectSnapshot(/*wait=*/true);
  if (changed.snapshot_prefix() != param_.snapshot_prefix()) {
    files_ = std::make_unique<RunFiles>(changed.snapshot_prefix());
    snapshots_ = std::make_unique<SnapshotSeries>(&param_);
  }
  if (changed.average_loss() != param_.average_loss()) {
    losses_.clear();
    first_smoothed_iter_ = iter_;
  }
  if (!std::equal(changed.test_iter().begin(), changed.test_iter().end(),
                  param_.test_iter().begin())) {
    whole_passes_.clear();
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
