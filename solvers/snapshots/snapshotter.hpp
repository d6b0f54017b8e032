#pragma once

#include <functional>
#include <memory>

#include "solvers/observer.hpp"
#include "solvers/snapshots/run_files.hpp"
#include "solvers/snapshots/run_state.hpp"
#include "solvers/snapshots/snapshot_series.hpp"
#include "solvers/weight_average.hpp"

namespace caffe {

// Writes the files of a snapshot from values that were captured earlier, on any thread.
using SnapshotWrite = std::function<void(const SnapshotFiles&)>;

// The callbacks that a solver gives its Snapshotter. Each is called on the training thread.
struct SnapshotHooks {
  // Captures the .solverstate as it is now. If it returns null, `write_state` is called instead,
  // with the path of the weights, and training waits.
  std::function<SnapshotWrite()> capture_state;
  std::function<void(const string& model)> write_state;
  std::function<void(const string& path, bool hdf5)> restore_state;
  // Called once both files are completely written.
  std::function<void(const SnapshotFiles&)> on_written;
};

// Takes a solver's snapshots and restores them. One snapshot at a time is written in the
// background, and the call that waits for it rethrows any write error. Every rank makes the same
// calls, and only rank 0 writes files.
template <typename Dtype>
class Snapshotter {
 public:
  // `solver` and `average` must outlive the snapshotter.
  Snapshotter(Solver<Dtype>* solver, WeightAverage<Dtype>* average, SnapshotHooks hooks);

  // What a snapshot holds besides the weights and the optimizer state.
  RunState<Dtype>& run_state() { return run_state_; }

  // Call it while the solver still has the old options.
  void BeforeOptionsChange(const SolverParameter& changed);

  // Locks the prefix, and throws now if writing the later snapshots would fail.
  void Prepare();
  // See Solver::ClaimPrefix.
  void ClaimPrefix();
  void ReleasePrefix() { files_->lock().Release(); }

  // Starts a snapshot of the solver as it is now. Throws if a weight is not finite.
  void Start(SnapshotSeries::Reason reason = SnapshotSeries::Reason::kRegular);
  // Marks this iteration's snapshot as the best, and starts writing it if there is none.
  void KeepAsBest();
  // Reports a snapshot that has been written since the last call.
  void Poll() { Collect(/*wait=*/false); }
  void Wait() { Collect(/*wait=*/true); }
  // Runs `training`, then waits for any snapshot in progress, even if `training` throws.
  void WaitAfter(const std::function<void()>& training);
  // Whether the run has written, or is writing, a snapshot of the iteration.
  bool Has(int iteration) const { return series_->Has(iteration); }

  // Writes only the weights, synchronously, and returns the path.
  string WriteWeights(bool hdf5) const;

  void Restore(const string& resume_file);
  // The path of the last state that was restored, if any.
  const string& restored_from() const { return restored_from_; }

 private:
  const SolverParameter& options() const { return solver_->param(); }
  bool WritesFiles() const;
  SnapshotWrite CaptureWeights() const;
  void Collect(bool wait);

  Solver<Dtype>* solver_;
  WeightAverage<Dtype>* average_;
  SnapshotHooks hooks_;
  RunState<Dtype> run_state_;
  std::unique_ptr<RunFiles> files_;
  // Declared after `files_`, so that any write ends before the lock is released.
  std::unique_ptr<SnapshotSeries> series_;
  string restored_from_;
};

}  // namespace caffe
