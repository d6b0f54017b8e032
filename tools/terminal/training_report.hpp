// How `doppio train` shows a run: as Caffe's log, or on a terminal as a progress bar.
#pragma once

#include <map>
#include <memory>

#include "solvers/observer.hpp"

namespace caffe {

// The latest results of each test net. A run that is stopped early has none, as they would be of
// older weights.
using LatestTests = std::map<int, TestResults>;

// An observer that shows a progress bar or the log, as suits standard error. Keeps `latest`, which
// must outlive it, up to date, and forwards the events of the run's metrics to `recorder`.
std::shared_ptr<TrainingObserver> MakeTrainingReport(LatestTests* latest,
                                                     std::shared_ptr<TrainingObserver> recorder);
// The same, but always with Caffe's log.
std::shared_ptr<TrainingObserver> MakeTrainingLog(LatestTests* latest,
                                                  std::shared_ptr<TrainingObserver> recorder);

}  // namespace caffe
