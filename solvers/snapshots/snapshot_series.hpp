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

// The snapshots that one run has taken. It has them written, one at a time, on a thread of its own,
// and removes those that `snapshot_keep` and `snapshot_best` no longer ask for. It removes no file
// that the run did not write, and none before the snapshot that replaces it is whole.
class SnapshotSeries {
 public:
  enum class Reason {
    kRegular,
    kBestTest,  // Not counted for `snapshot_keep`, and removed once a later test is better.
  };

  // `solver` outlives the series.
  explicit SnapshotSeries(const SolverParameter* solver) : solver_(solver) {}

  // Lists a snapshot that is about to be written, so that its own state has it. No other is being
  // written.
  SnapshotFiles Begin(int iteration, Reason reason);
  // Starts `write`, which makes that snapshot's files.
  void Write(std::function<void()> write);
  // Returns the snapshot that has become whole since the last call, if any. Throws what writing it
  // threw.
  std::optional<SnapshotFiles> Collect(bool wait);

  // Whether the run has written, or is writing, a snapshot of the iteration.
  bool Has(int iteration) const;
  // The series has that snapshot.
  void MarkBest(int iteration);

  void SaveState(StatePart* part) const;
  void RestoreState(const StatePart& part);
  // For a run that has resumed from `state_file`. Unless that is where the series would have put
  // it, the files under `snapshot_prefix` are another run's, and it forgets them. It also forgets
  // any that another run has written again since.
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
  // Takes the unwanted snapshots off the listing, and returns what does the same for the folder.
  std::function<void()> Prune(Listing* listing) const;

  const SolverParameter* solver_;
  Listing whole_;
  // From Begin until Collect: the snapshot, and the listing once it is whole.
  SnapshotFiles files_ = {};
  std::optional<Listing> next_;
  std::future<void> writing_;
  AfterFork after_fork_{[this] { ResetAfterFork(&writing_); }};
};

}  // namespace caffe
