#pragma once

#include <memory>
#include <optional>

#include "solvers/solver.hpp"
#include "tools/terminal/training_report.hpp"

namespace caffe::python {

// Has a solver write metrics beside its log, if its options have `write_metrics` and a
// `snapshot_prefix`. Solve marks the start and the end of its run itself. This does so for a run of
// calls to Step, which lasts until something else happens to the solver.
class TrainingRecord {
 public:
  // `solver` outlives this.
  explicit TrainingRecord(Solver<float>* solver) : solver_(*solver) {}
  TrainingRecord(const TrainingRecord&) = delete;
  TrainingRecord& operator=(const TrainingRecord&) = delete;
  ~TrainingRecord() { EndSteps(); }

  void StopLogging();

  void BeforeSolve();
  void BeforeStep();
  // Around a test that the caller runs between steps.
  void StartTest();
  void EndTest(const map<string, double>& scores);
  // Unless it is told, a run counts as stopped if it has not reached max_iter.
  void EndSteps(std::optional<bool> stopped = std::nullopt);
  void FailSteps(const string& message);

 private:
  // The options may have changed since the last call.
  void FollowOptions();
  void SetObserver();

  Solver<float>& solver_;
  bool logs_ = true;
  bool is_stepping_ = false;
  std::optional<string> prefix_;  // Of the metrics, if there are any.
  std::shared_ptr<TrainingObserver> recorder_ = std::make_shared<TrainingObserver>();
  LatestTests tests_;
};

}  // namespace caffe::python
