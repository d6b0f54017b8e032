// Recording a run as it trains. docs/reports.md describes the files.
#pragma once

#include <memory>

#include "solvers/solver.hpp"

namespace caffe {

// What recording does to another run that has the same snapshot_prefix.
enum class OtherRuns {
  // Moves an earlier run's files aside at the start, and throws if that run is still going.
  kDisplace,
  // For a program that may only be inspecting a solver. If the prefix has snapshots, the metrics
  // are held in memory until this run takes one. If another run is using the prefix, none are
  // written.
  kSpare,
};

// An observer that writes the files of kMetricsSuffix and kEventsSuffix, from OnStart on. A resumed
// run adds to them. If one cannot be written, it warns once and goes on without it. It does nothing
// unless `write_metrics` is set and this is the root solver. `solver` outlives the run.
std::shared_ptr<TrainingObserver> MakeMetricsRecorder(Solver<float>* solver,
                                                      OtherRuns others = OtherRuns::kDisplace);

}  // namespace caffe
