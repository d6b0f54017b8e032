#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "solvers/observer.hpp"
#include "solvers/snapshots/prefix_lock.hpp"

namespace caffe {

// Keeps a run from overwriting what other runs have written under its snapshot prefix. Such files
// move to a new folder, PREFIX_earlier_N, under their own names, so that they can still be resumed
// and reported there.
class RunFiles {
 public:
  explicit RunFiles(const std::string& prefix) : prefix_(prefix), lock_(prefix) {}

  PrefixLock& lock() { return lock_; }

  // From now on the run continues one that had reached `iteration`.
  void NoteResumed(int iteration);

  // Before any write. Takes the lock. The first time, unless the run was resumed, it moves the
  // snapshots and metrics of earlier runs. Those of `loaded_weights` also stay under their names.
  void BeforeWriting(const std::vector<std::string>& loaded_weights);

  // After BeforeWriting. Moves files that have the snapshot's names, unless this run wrote them.
  // The first time after resuming, it marks all later snapshots as superseded.
  void BeforeSnapshot(const SnapshotFiles& files, bool links_best);

 private:
  // Those of `paths` that exist. Says where they went.
  void MoveAside(const std::vector<std::string>& paths, const std::vector<std::string>& staying);
  // Where a file is to go: in the folder of the last move, unless that has another of its name.
  std::filesystem::path PlaceFor(const std::filesystem::path& file);

  std::string prefix_;
  PrefixLock lock_;
  bool is_fresh_ = true;           // Neither resumed, nor written yet.
  std::optional<int> resumed_at_;  // Until the next snapshot.
  std::set<std::string> written_;  // Since the run began or was resumed.
  std::filesystem::path folder_;   // Of the last move.
};

}  // namespace caffe
