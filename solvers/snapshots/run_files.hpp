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

  // Records that this run resumes from a snapshot of `iteration`.
  void NoteResumed(int iteration);

  // Call before any write. Takes the lock. The first call of a run that was not resumed moves the
  // snapshots and metrics of earlier runs. Files in `loaded_weights` also stay at their old paths.
  void BeforeWriting(const std::vector<std::string>& loaded_weights);

  // After BeforeWriting. Moves files that have the snapshot's names, unless this run wrote them.
  // The first time after resuming, it marks all later snapshots as superseded.
  void BeforeSnapshot(const SnapshotFiles& files, bool links_best);

 private:
  // Moves those of `paths` that exist, and logs where to.
  void MoveAside(const std::vector<std::string>& paths, const std::vector<std::string>& staying);
  // The destination of `file`: the folder of the last move, unless its name is taken there.
  std::filesystem::path PlaceFor(const std::filesystem::path& file);

  std::string prefix_;
  PrefixLock lock_;
  bool is_fresh_ = true;           // The run has not resumed or written anything yet.
  std::optional<int> resumed_at_;  // Cleared by the next snapshot.
  std::set<std::string> written_;  // The files written since the run began or was resumed.
  std::filesystem::path folder_;   // The destination of the last move.
};

}  // namespace caffe
