#pragma once

#include "solvers/observer.hpp"

namespace caffe {

// Logs the same lines as Caffe. Users' scripts parse them, so their wording must not change.
class LogObserver : public TrainingObserver {
 public:
  void OnStart(const TrainingStart& start) override;
  void OnDisplay(const TrainingDisplay& display) override;
  void OnScheduleStep(int iteration, int step) override;
  void OnPlateau(int iteration, int step) override;
  void OnClipping(double norm, double limit) override;
  void OnTestStart(int iteration, int net) override;
  void OnTestResults(const TestResults& results) override;
  void OnTestInterrupted() override;
  void OnBestTest(const BestTest& best) override;
  void OnEarlyStop(int iteration, const BestTest& best) override;
  void OnSnapshot(const SnapshotFiles& files) override;
  void OnFinalLoss(int iteration, double loss) override;
  void OnEnd(int iteration, bool stopped_early) override;
};

}  // namespace caffe
