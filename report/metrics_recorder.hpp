// Recording a run as it trains. docs/reports.md describes the files.
#pragma once

#include <memory>

#include "solvers/solver.hpp"

namespace caffe {

// An observer that writes the files of kMetricsSuffix and kEventsSuffix, from OnStart on. A resumed
// run adds to them. If one cannot be written, it warns once and goes on without it. It does nothing
// unless `write_metrics` is set and this is the root solver. `solver` outlives the run.
std::shared_ptr<TrainingObserver> MakeMetricsRecorder(Solver<float>* solver);

}  // namespace caffe
