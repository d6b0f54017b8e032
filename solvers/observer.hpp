// The callbacks through which a solver reports its progress.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace caffe {

// One element of one of a net's output blobs.
struct OutputValue {
  std::string name;
  double value;
  double loss_weight;
};

struct TrainingStart {
  std::string net_name;
  std::string lr_policy;
  std::string resumed_from;  // Empty unless Solve was given a snapshot.
  int first_iteration;
  int max_iter;
  int64_t batch_size;  // Samples per iteration: the net's batch size x iter_size x ranks.
  int ranks = 1;       // The number of data-parallel solvers.
};

struct TrainingProgress {
  int iteration;  // From 0: the number of updates before this one.
  double loss;    // The mean over the last `average_loss` iterations.
  double rate;
  double own_loss = 0;  // The loss of this iteration alone.
};

struct TrainingDisplay {
  TrainingProgress progress;
  int interval;    // The `display` option.
  double seconds;  // Since the last display, or since Step began.
  double iterations_per_second;
  std::vector<OutputValue> outputs;  // From the training net's last batch.
};

struct TestResults {
  int iteration;
  int net;                           // An index of test_nets().
  std::vector<OutputValue> outputs;  // Means over the batches.
  bool has_loss;                     // The `test_compute_loss` option.
  double loss;
};

// The best value so far of the output that `monitor` names.
struct BestTest {
  std::string output;
  int iteration;
  double value;
};

struct SnapshotFiles {
  int iteration;
  std::string model;
  std::string state;
  bool hdf5;
};

// Each call comes on the thread that trains, which waits for it. Solve makes these calls, and Step
// those of the loop:
//
//   OnStart
//   for each iteration:
//     if a test is due, for each test net: OnTestStart, then OnTestResults or OnTestInterrupted
//     OnBestTest or OnEarlyStop, if the options monitor the test that has just run
//     OnScheduleStep, if "multistep" has reached a stepvalue; OnPlateau, if "plateau" steps
//     every `display` iterations: OnDisplay, and OnClipping if the gradient was clipped
//     OnIteration, with the weights updated
//     OnSnapshot, once one that was due or asked for is written (which may also be during a test)
//   OnSnapshot, for snapshot_after_train
//   unless stopped early: OnFinalLoss if a display is due, and the tests if they are
//   OnEnd
//
// When training fails, it throws. Before that come OnSnapshot for any that could still be written,
// and if Solve throws an Error, OnFailure in place of OnEnd.
class TrainingObserver {
 public:
  virtual ~TrainingObserver() = default;

  virtual void OnStart(const TrainingStart& start) {}
  virtual void OnIteration(const TrainingProgress& progress) {}
  virtual void OnDisplay(const TrainingDisplay& display) {}
  virtual void OnScheduleStep(int iteration, int step) {}
  virtual void OnPlateau(int iteration, int step) {}
  virtual void OnClipping(double norm, double limit) {}
  virtual void OnTestStart(int iteration, int net) {}
  virtual void OnTestResults(const TestResults& results) {}
  virtual void OnTestInterrupted() {}
  virtual void OnBestTest(const BestTest& best) {}
  // For `early_stopping`. The run is then complete, so OnEnd does not call it stopped early.
  virtual void OnEarlyStop(int iteration, const BestTest& best) {}
  // Called once both files are completely written.
  virtual void OnSnapshot(const SnapshotFiles& files) {}
  // `loss` comes from one extra forward pass with the final weights.
  virtual void OnFinalLoss(int iteration, double loss) {}
  virtual void OnEnd(int iteration, bool stopped_early) {}
  virtual void OnFailure(const std::string& message) {}
};

}  // namespace caffe
