#include "solvers/log_observer.hpp"

#include <fmt/format.h>
#include <glog/logging.h>

#include "base/text.hpp"
#include "solvers/testing/outputs.hpp"

namespace caffe {
namespace {

void LogOutputs(const char* phase, const std::vector<OutputValue>& outputs) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    const OutputValue& output = outputs[i];
    LOG(INFO) << fmt::format("    {} net output #{}: {} = {:g}", phase, i, ForTerminal(output.name),
                             output.value)
              << LossContributionText(output);
  }
}

}  // namespace

void LogObserver::OnStart(const TrainingStart& start) {
  LOG(INFO) << "Solving " << ForTerminal(start.net_name);
  LOG_IF(INFO, start.ranks > 1) << "Training on " << start.ranks << " ranks, with a total batch of "
                                << start.batch_size << ": " << start.batch_size / start.ranks
                                << " on each.";
  LOG(INFO) << "Learning Rate Policy: " << start.lr_policy;
  LOG_IF(INFO, !start.resumed_from.empty())
      << "Restoring previous solver status from " << start.resumed_from;
}

void LogObserver::OnDisplay(const TrainingDisplay& display) {
  const TrainingProgress& now = display.progress;
  LOG(INFO) << fmt::format("Iteration {} ({:g} iter/s, {:g}s/{} iters), loss = {:g}", now.iteration,
                           display.iterations_per_second, display.seconds, display.interval,
                           now.loss);
  LogOutputs("Train", display.outputs);
  LOG(INFO) << "Iteration " << now.iteration << ", lr = " << now.rate;
}

void LogObserver::OnScheduleStep(int iteration, int step) {
  LOG(INFO) << "MultiStep Status: Iteration " << iteration << ", step = " << step;
}

void LogObserver::OnPlateau(int iteration, int step) {
  LOG(INFO) << "Plateau Status: Iteration " << iteration << ", step = " << step;
}

void LogObserver::OnClipping(double norm, double limit) {
  LOG(INFO) << "Gradient clipping: scaling down gradients (L2 norm " << norm << " > " << limit
            << ") by scale factor " << limit / norm;
}

void LogObserver::OnTestStart(int iteration, int net) {
  LOG(INFO) << "Iteration " << iteration << ", Testing net (#" << net << ")";
}

void LogObserver::OnTestResults(const TestResults& results) {
  LOG_IF(INFO, results.has_loss) << "Test loss: " << results.loss;
  LogOutputs("Test", results.outputs);
}

void LogObserver::OnTestInterrupted() { LOG(INFO) << "Test interrupted."; }

void LogObserver::OnBestTest(const BestTest& best) {
  LOG(INFO) << fmt::format("Best {} so far: {:g}", best.output, best.value);
}

void LogObserver::OnEarlyStop(int iteration, const BestTest& best) {
  LOG(INFO) << fmt::format("Stopping early: {} has not improved on {:g} since iteration {}.",
                           best.output, best.value, best.iteration);
}

void LogObserver::OnSnapshot(const SnapshotFiles& files) {
  const char* const format = files.hdf5 ? "HDF5" : "binary proto";
  LOG(INFO) << "Snapshotting to " << format << " file " << files.model;
  LOG(INFO) << "Snapshotting solver state to " << format << " file " << files.state;
}

void LogObserver::OnFinalLoss(int iteration, double loss) {
  LOG(INFO) << "Iteration " << iteration << ", loss = " << loss;
}

void LogObserver::OnEnd(int iteration, bool stopped_early) {
  LOG(INFO) << (stopped_early ? "Optimization stopped early." : "Optimization Done.");
}

}  // namespace caffe
