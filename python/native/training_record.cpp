#include "python/native/training_record.hpp"

#include <utility>

#include "report/metrics_recorder.hpp"
#include "solvers/epochs.hpp"

namespace caffe::python {

void TrainingRecord::StopLogging() {
  logs_ = false;
  SetObserver();
}

void TrainingRecord::BeforeSolve() {
  FollowOptions();
  EndSteps();
}

void TrainingRecord::BeforeStep() {
  FollowOptions();
  if (!std::exchange(is_stepping_, true)) {
    const SolverParameter& options = solver_.param();
    recorder_->OnStart({solver_.net()->name(), options.lr_policy(), "", solver_.iter(),
                        options.max_iter(), BatchSizeOf(*solver_.net()) * options.iter_size()});
  }
}

void TrainingRecord::StartTest() { recorder_->OnTestStart(solver_.iter(), 0); }

void TrainingRecord::EndTest(const map<string, double>& scores) {
  TestResults results = {solver_.iter(), 0, {}, false, 0};
  for (const auto& [name, value] : scores) {
    results.outputs.push_back({name, value, 0});
  }
  recorder_->OnTestResults(results);
}

void TrainingRecord::EndSteps(std::optional<bool> stopped) {
  if (std::exchange(is_stepping_, false)) {
    recorder_->OnEnd(solver_.iter(), stopped.value_or(solver_.iter() < solver_.param().max_iter()));
  }
}

void TrainingRecord::FailSteps(const string& message) {
  if (std::exchange(is_stepping_, false)) {
    recorder_->OnFailure(message);
  }
}

void TrainingRecord::FollowOptions() {
  const SolverParameter& options = solver_.param();
  const bool records = options.write_metrics() && !options.snapshot_prefix().empty();
  const auto prefix = records ? std::optional(options.snapshot_prefix()) : std::nullopt;
  if (prefix == prefix_) {
    return;
  }
  EndSteps();
  prefix_ = prefix;
  recorder_ = records ? MakeMetricsRecorder(&solver_, OtherRuns::kSpare)
                      : std::make_shared<TrainingObserver>();
  SetObserver();
}

void TrainingRecord::SetObserver() {
  solver_.set_observer(logs_ ? MakeTrainingLog(&tests_, recorder_) : recorder_);
}

}  // namespace caffe::python
