#include "solvers/snapshots/run_files.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include <glog/logging.h>
#include <unistd.h>

#include "base/check.hpp"
#include "base/fork.hpp"
#include "base/text.hpp"
#include "io/partial_files.hpp"
#include "solvers/snapshots/snapshot_files.hpp"

namespace caffe {
namespace {

namespace fs = std::filesystem;

bool IsOneFile(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

// A link counts even if it leads nowhere, but not if it leads to a device, which holds nothing.
bool HoldsData(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored)) && !fs::is_other(path, ignored);
}

std::vector<std::string> FilesOfRun(const std::string& prefix) {
  std::vector<std::string> paths;
  for (const bool hdf5 : {false, true}) {
    if (std::error_code ignored; fs::is_symlink(BestSnapshotLink(prefix, hdf5), ignored)) {
      paths.push_back(BestSnapshotLink(prefix, hdf5));
    }
  }
  // In this order, a kill in between leaves the newest snapshot whole.
  for (const SnapshotFiles& files : SnapshotsUnder(prefix)) {
    paths.insert(paths.end(), {files.state, files.model});
  }
  paths.insert(paths.end(),
               {prefix + kSupersededSuffix, prefix + kMetricsSuffix, prefix + kEventsSuffix});
  return paths;
}

// Notes that `run` writes a snapshot now, and returns the run of this process that last did so
// under that prefix. The lock keeps other processes out.
const RunFiles* ExchangeLastWriter(const std::string& prefix, const RunFiles* run) {
  static std::mutex mutex;
  static std::map<fs::path, const RunFiles*> writers;
  static const AfterFork after_fork([] {
    ResetAfterFork(&mutex);
    ResetAfterFork(&writers);
  });
  std::error_code ignored;
  const fs::path key = fs::weakly_canonical(fs::absolute(prefix, ignored), ignored);
  const std::lock_guard lock(mutex);
  return std::exchange(writers[key], run);
}

}  // namespace

void RunFiles::NoteResumed(int iteration) {
  is_fresh_ = false;
  resumed_at_ = iteration;
  written_.clear();
  folder_.clear();
}

void RunFiles::BeforeWriting(const std::vector<std::string>& loaded_weights) {
  lock_.Acquire();
  // Where nothing can be written, nothing is in danger.
  if (is_fresh_ && access(FolderOfPrefix(prefix_).c_str(), W_OK) == 0) {
    MoveAside(FilesOfRun(prefix_), loaded_weights);
    is_fresh_ = false;
  }
}

void RunFiles::BeforeSnapshot(const SnapshotFiles& files, bool links_best) {
  std::set<int> superseded = ReadSuperseded(prefix_);
  if (const std::optional<int> start = std::exchange(resumed_at_, std::nullopt)) {
    superseded.clear();
    for (const SnapshotFiles& other : SnapshotsUnder(prefix_)) {
      if (other.iteration > *start && HoldsData(other.state)) {
        superseded.insert(other.iteration);
      }
    }
  }
  if (ExchangeLastWriter(prefix_, this) != this) {
    written_.clear();  // Those names may now be the other's.
  }
  std::vector<std::string> in_the_way;
  if (written_.insert(files.model).second) {
    in_the_way = {files.state, files.model};
  }
  const std::string link = BestSnapshotLink(prefix_, files.hdf5);
  if (std::error_code ignored; links_best && !fs::is_symlink(link, ignored)) {
    in_the_way.push_back(link);
  }
  MoveAside(in_the_way, {});
  superseded.erase(files.iteration);
  WriteSuperseded(prefix_, superseded);
}

void RunFiles::MoveAside(const std::vector<std::string>& paths,
                         const std::vector<std::string>& staying) {
  std::vector<std::string> moved;
  for (const std::string& path : paths) {
    if (!HoldsData(path)) {
      continue;
    }
    const bool stays = std::any_of(staying.begin(), staying.end(),
                                   [&](const std::string& own) { return IsOneFile(own, path); });
    const fs::path place = PlaceFor(path);
    std::error_code failure;
    if (stays) {
      failure = LinkOrCopy(path, place);
    } else if (IsOneFile(path, place)) {  // It stayed until now.
      fs::remove(path, failure);
    } else {
      fs::rename(path, place, failure);
    }
    DOPPIO_REQUIRE(!failure,
                   "{} is from an earlier run, and cannot be moved to {}: {}. Change "
                   "snapshot_prefix.",
                   path, place.string(), failure.message());
    moved.push_back(path);
  }
  LOG_IF(WARNING, !moved.empty()) << ForTerminal(fmt::format(
      "An earlier run has used this snapshot_prefix. {} of it {} kept in {}/.",
      Counted(moved.size(), "file"), moved.size() == 1 ? "is" : "are", folder_.string()));
}

fs::path RunFiles::PlaceFor(const fs::path& file) {
  const fs::path name = file.filename();
  if (!folder_.empty() && (!HoldsData(folder_ / name) || IsOneFile(file, folder_ / name))) {
    return folder_ / name;
  }
  int number = 0;
  do {
    folder_ = fmt::format("{}_earlier_{}", prefix_, ++number);
  } while (HoldsData(folder_));
  std::error_code left_to_the_move;
  fs::create_directory(folder_, left_to_the_move);
  return folder_ / name;
}

}  // namespace caffe
