// Recording a run as it trains. docs/reports.md describes the files.
#pragma once

#include <memory>

#include "proto/caffe.pb.h"
#include "solvers/observer.hpp"

namespace caffe {

// After the snapshot prefix, these name the file of JSON Lines and the folder of events.
constexpr char kMetricsSuffix[] = ".metrics.jsonl";
constexpr char kEventsSuffix[] = ".tensorboard";

// An observer that writes both, from OnStart on. A resumed run adds to them, and any other
// replaces them. If one cannot be written, it warns once and goes on without it. It does nothing
// unless `write_metrics` is set and this is the root solver.
std::shared_ptr<TrainingObserver> MakeMetricsRecorder(const SolverParameter& solver);

}  // namespace caffe
