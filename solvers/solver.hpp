#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "framework/net.hpp"
#include "solvers/observer.hpp"
#include "solvers/timer.hpp"

namespace caffe {

class Communicator;
template <typename Dtype>
class Replica;
template <typename Dtype>
class Snapshotter;
template <typename Dtype>
class Tester;
template <typename Dtype>
class WeightAverage;

// What a program can ask of a solver that is running, on a signal for example.
namespace SolverAction {  // NOLINT(readability-identifier-naming): Caffe's name.
enum Enum {
  NONE = 0,
  STOP = 1,      // Solve still takes the snapshot of `snapshot_after_train`.
  SNAPSHOT = 2,  // Take a snapshot and continue training.
};
}  // namespace SolverAction

using ActionCallback = std::function<SolverAction::Enum()>;

// The training loop. Scheduled tests are run by a Tester, and snapshots are taken by a Snapshotter.
// A subclass defines how gradients update the weights.
//
// The constructor checks the options, builds the nets and loads `weights`. The test nets share the
// training net's weights and working memory. Use a solver from one thread at a time. A loss or
// weight that is not finite throws Error, and such weights are never saved.
template <typename Dtype>
class Solver {
 public:
  explicit Solver(const SolverParameter& param);
  explicit Solver(const string& param_file);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver();

  // The parts of the constructor.
  void Init(const SolverParameter& param);
  void InitTrainNet();
  void InitTestNets();

  // Training.

  // Trains up to max_iter or until `early_stopping` ends it, from the snapshot `resume_file` if
  // that is not null. If it fails between two iterations, as on an unreadable record, a solver with
  // no other ranks still takes the snapshot of `snapshot_after_train` before it throws.
  virtual void Solve(const char* resume_file = nullptr);
  void Solve(const string& resume_file) { Solve(resume_file.c_str()); }
  // Runs `iters` iterations, with their scheduled tests and snapshots. Afterwards each weight's
  // diff holds what the last step subtracted from it.
  void Step(int iters);
  // Updates the weights from their diffs, and counts one iteration.
  virtual void ApplyUpdate() = 0;
  // The learning rate of the next update.
  virtual Dtype GetLearningRate();
  // Declares that the caller reads only the nets' inputs, outputs and weights, and no diffs. The
  // memory of all other blobs is then reused, and steps are faster: unless something needs the
  // whole gradient, each weight is updated during the backward pass, and its diff is freed.
  void KeepOnlyOutputs();

  // Snapshots. Scheduled ones are written in the background while training continues. They are
  // complete by the time Solve or Step returns, and those calls rethrow any write error.

  // Writes PREFIX_iter_N.caffemodel and then PREFIX_iter_N.solverstate, each atomically.
  void Snapshot();
  // Restores the iteration, the history, the weights, the data positions and the random streams
  // from a .solverstate of either format.
  void Restore(const char* resume_file);
  // Adds extra state to snapshots, under the unique `name`. Both functions run on the training
  // thread. Restore calls `restore` once the weights are loaded, if the snapshot has that part.
  void AddStatePart(const string& name, std::function<void(StatePart*)> save,
                    std::function<void(const StatePart&)> restore);
  // If `snapshot` is set: makes the folder of the snapshots, and throws unless it can write there.
  void CheckSnapshotWritePermissions();
  // Locks `snapshot_prefix`, as a snapshot does. Call it before writing other files under the
  // prefix. Throws if another process is using it. The lock is held until Solve ends or the solver
  // is destroyed. Unless the run was restored, the first call moves an earlier run's files aside.
  void ClaimPrefix();

  const SolverParameter& param() const { return param_; }
  // Takes effect at once. Throws, with nothing changed, if an option is wrong, or if it is one that
  // the solver was built from, such as `net` or `type`.
  void set_param(const SolverParameter& param);
  // The files in `weights` that match no layer of any net.
  const vector<string>& unmatched_weight_files() const { return unmatched_weight_files_; }
  shared_ptr<Net<Dtype>> net() { return net_; }
  const vector<shared_ptr<Net<Dtype>>>& test_nets() { return test_nets_; }
  // The number of updates so far.
  int iter() const { return iter_; }
  virtual const char* type() const { return ""; }

  // Data-parallel training: see solvers/ranks.hpp.

  // Call before the first step or Restore, with a group of two or more ranks.
  void JoinRanks(std::shared_ptr<Communicator> ranks);
  // Null unless training is data-parallel.
  Communicator* ranks() const;

  // Observing and controlling training.

  // Replaces the LogObserver that a solver starts with. Null reports nothing.
  void set_observer(std::shared_ptr<TrainingObserver> observer);

  // The function is called after each iteration, and before each batch of a test.
  void SetActionFunction(ActionCallback func) { action_request_function_ = std::move(func); }
  SolverAction::Enum GetRequestedAction();

  class Callback {
   public:
    virtual ~Callback() = default;

   protected:
    // Before an iteration's forward pass.
    virtual void on_start() = 0;
    // Between its last backward pass and the update.
    virtual void on_gradients_ready() = 0;
    friend class Solver;
  };
  // The caller must keep the callback alive.
  void add_callback(Callback* value) { callbacks_.push_back(value); }
  const vector<Callback*>& callbacks() const { return callbacks_; }

 protected:
  void TestAll();
  void Test(int test_net_id = 0);
  void UpdateSmoothedLoss(Dtype loss, int start_iter, int average_loss);

  string SnapshotFilename(const string& extension) const;
  // These write the weights, and return the path.
  string SnapshotToBinaryProto();
  string SnapshotToHDF5();
  virtual void SnapshotSolverState(const string& model_filename) = 0;
  virtual void RestoreSolverStateFromHDF5(const string& state_file) = 0;
  virtual void RestoreSolverStateFromBinaryProto(const string& state_file) = 0;
  // For the three methods above: the state of the nets, and every part given to AddStatePart.
  vector<StatePart> SaveParts() const;
  void RestoreParts(const vector<StatePart>& parts);
  // How many numbers SnapshotSolverState writes.
  virtual int64_t HistoryElements() const { return 0; }

  // Throws if the update rule cannot work with these options.
  virtual void CheckOptionsOfRule(const SolverParameter& param) const {}
  // Whether calling UpdateWeight for each weight, in any order, does what ApplyUpdate does.
  virtual bool SupportsPerWeightUpdate() const { return false; }
  virtual void UpdateWeight(int param_id, Dtype rate) {}

  TrainingObserver& observer() const { return *observer_; }
  bool display_due() const { return IsDue(param_.display()); }
  // Whether anyone may read the weights' diffs after an update.
  bool keeps_updates() const { return !outputs_only_ || param_.snapshot_diff(); }

  SolverParameter param_;
  int iter_ = 0;
  int current_step_ = 0;  // For the "step", "multistep" and "plateau" policies.
  // For the "plateau" policy: the lowest loss so far, and the last iteration at which the loss
  // reached a new minimum or the rate was reduced.
  float minimum_loss_ = 1e38;
  int iter_last_event_ = 0;
  shared_ptr<Net<Dtype>> net_;
  vector<shared_ptr<Net<Dtype>>> test_nets_;
  vector<Callback*> callbacks_;
  vector<Dtype> losses_;
  Dtype smoothed_loss_ = 0;
  ActionCallback action_request_function_;
  bool requested_early_exit_ = false;
  // The time since the last display, and its iteration.
  CPUTimer iteration_timer_;
  int iterations_last_ = 0;

 private:
  void SetRecompute(bool recompute);

  // Snapshots.
  void InitSnapshots();
  // Takes a snapshot when a run ends with an error. Logs any failure, and does not throw.
  void SnapshotAfterFailure();
  // Captures the current state, and returns a function that can write it later on any thread. If
  // the result is null, SnapshotSolverState is called instead, and training waits for it.
  virtual std::function<void(const SnapshotFiles&)> CaptureSolverState() { return nullptr; }
  void SaveLoopState(StatePart* part) const;
  void RestoreLoopState(const StatePart& part);

  // The loop.
  bool IsDue(int interval) const { return interval != 0 && iter_ % interval == 0; }
  // `occasions` are from solvers/checks/checks.hpp. The checks of the first step run only once.
  void CheckBeforeRunning(unsigned occasions);
  // The part of Solve between the observer's OnStart and OnEnd.
  void RunToEnd(bool resumed);
  // Trains up to `stop_iter`, or for kToTheEnd up to max_iter or until `early_stopping` ends the
  // run. Returns whether early stopping ended it.
  bool RunSteps(int64_t stop_iter);
  void Iterate();
  // Runs iter_size batches forward and backward, and returns their mean loss.
  Dtype AccumulateGradients();
  Dtype ForwardTrainNet();
  // Whether each weight is updated as soon as the iteration's last backward pass is done with it.
  bool UpdatesDuringBackward() const;
  void BackwardTrainNet(bool last_batch);
  void RestartSmoothedLoss();
  // Under the "plateau" policy, reduces the learning rate if the loss has stopped falling.
  void ReduceRateOnPlateau();
  void Display(const TrainingProgress& progress);
  // Handles the requested action: takes at most one snapshot, and records a request to stop.
  void HandleRequestedAction(bool snapshot_due);

  // Data-parallel training.
  double MeanOverRanks(double value) const;
  SolverAction::Enum AgreeOnRequest(SolverAction::Enum own);

  std::shared_ptr<TrainingObserver> observer_;
  std::shared_ptr<Replica<Dtype>> replica_;  // Null unless training is data-parallel.
  bool stop_is_agreed_ = false;
  std::unique_ptr<WeightAverage<Dtype>> average_;
  std::unique_ptr<Tester<Dtype>> tester_;
  std::unique_ptr<Snapshotter<Dtype>> snapshotter_;
  vector<string> unmatched_weight_files_;
  int first_smoothed_iter_ = 0;  // The iteration at which `losses_` began.
  bool outputs_only_ = false;
  bool has_stepped_ = false;
  bool between_iterations_ = false;
  // The data position of the training net's first layer, in records.
  int64_t position_after_update_ = -1;
  int64_t queued_passes_ = 0;  // The number of passes queued on a GPU.
};

}  // namespace caffe
