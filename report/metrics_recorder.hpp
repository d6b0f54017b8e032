// Recording a run as it trains. docs/reports.md describes the files.
#pragma once

#include <memory>

#include "solvers/solver.hpp"

namespace caffe {

// What recording does to another run that has the same snapshot_prefix.
enum class OtherRuns {
  // It moves an earlier run's files aside at the start, and throws if one is still running.
  kDisplace,
  // For a program that may only be looking at a solver. Where the prefix has snapshots, the metrics
  // wait in memory until this run takes one. If another run is using it, there are none.
  kSpare,
};

// An observer that writes the files of kMetricsSuffix and kEventsSuffix, from OnStart on. A resumed
// run adds to them. If one cannot be written, it warns once and goes on without it. It does nothing
// unless `write_metrics` is set and this is the root solver. `solver` outlives the run.
std::shared_ptr<TrainingObserver> MakeMetricsRecorder(Solver<float>* solver,
                                                      OtherRuns others = OtherRuns::kDisplace);

}  // namespace caffe
