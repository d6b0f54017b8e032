#pragma once

#include <functional>
#include <future>
#include <map>
#include <optional>
#include <string>

#include "base/fork.hpp"
#include "proto/caffe.pb.h"
#include "solvers/observer.hpp"

namespace caffe {

// The snapshots of one run. Writes them one at a time on a background thread, and removes those
// that `snapshot_keep` and `snapshot_best` no longer retain. Never removes a file that the run did
// not write, or a snapshot whose replacement is not yet complete.
class SnapshotSeries {
 public:
  enum class Reason {
    kRegular,
    kBestTest,  // Not counted for `snapshot_keep`, and removed once a later test is better.
  };

  // `solver` must outlive the series.
  explicit SnapshotSeries(const SolverParameter* solver) : solver_(solver) {}

  // Adds a snapshot to the list before it is written, so that its own state file includes it. No
  // other snapshot may be in progress.
  SnapshotFiles Begin(int iteration, Reason reason);
  // Starts `write` in the background. It must write the files that Begin returned.
  void Write(std::function<void()> write);
  // Returns the snapshot that was completed since the last call, if any. Rethrows any error from
  // writing it.
  std::optional<SnapshotFiles> Collect(bool wait);

  // Whether the run has written, or is writing, a snapshot of the iteration.
  bool Has(int iteration) const;
  // The series must have a snapshot of `iteration`.
  void MarkBest(int iteration);

  void SaveState(StatePart* part) const;
  void RestoreState(const StatePart& part);
  // Call after resuming from `state_file`. If the series would not have written that path, the
  // files under `snapshot_prefix` belong to another run, and are dropped from the list. So are
  // snapshots that another run has overwritten since.
  void KeepOnlyIfAt(int iteration, const std::string& state_file);

 private:
  struct Entry {
    bool hdf5;
    Reason reason;
  };
  struct Listing {
    std::map<int, Entry> entries;  // By iteration.
    int best = -1;
  };

  SnapshotFiles FilesOf(int iteration, const Listing& listing) const;
  // Drops the unwanted snapshots from `listing`, and returns a function that deletes their files.
  std::function<void()> Prune(Listing* listing) const;

  const SolverParameter* solver_;
  Listing whole_;
  // From Begin until Collect: the snapshot in progress, and the listing to adopt when it is
  // complete.
  SnapshotFiles files_ = {};
  std::optional<Listing> next_;
  std::future<void> writing_;
  AfterFork after_fork_{[this] { ResetAfterFork(&writing_); }};
};

}  // namespace caffe
