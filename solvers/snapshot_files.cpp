#include "solvers/snapshot_files.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <vector>

#include <glog/logging.h>
#include <unistd.h>

#include "base/allocator.hpp"
#include "base/check.hpp"
#include "io/file.hpp"
#include "io/weights.hpp"
#include "solvers/saved_state.hpp"

namespace caffe {
namespace {

namespace fs = std::filesystem;

// Those that have this one of their two files, by rising iteration.
std::vector<SnapshotFiles> SnapshotsUnder(
    const std::string& prefix, std::string SnapshotFiles::*file = &SnapshotFiles::state) {
  const fs::path stem = prefix + "_iter_";
  const size_t digits_at = stem.filename().string().size();
  std::vector<SnapshotFiles> found;
  std::error_code failure;
  const fs::path folder = stem.has_parent_path() ? stem.parent_path() : ".";
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
    const std::string name = entry.path().filename();
    int iteration = 0;
    std::from_chars(name.data() + std::min(digits_at, name.size()), name.data() + name.size(),
                    iteration);
    const SnapshotFiles files =
        FilesOfSnapshot(prefix, iteration, entry.path().extension() == ".h5");
    if (fs::path(files.*file).filename() == name) {
      found.push_back(files);
    }
  }
  DOPPIO_REQUIRE(!failure || failure == std::errc::no_such_file_or_directory,
                 "{}: cannot look for snapshots: {}.", folder.string(), failure.message());
  std::sort(found.begin(), found.end(), [](const SnapshotFiles& a, const SnapshotFiles& b) {
    return std::tie(a.iteration, a.hdf5) < std::tie(b.iteration, b.hdf5);
  });
  return found;
}

// A file that cannot be read just now is not damaged, and a fresh start would overwrite it.
void RequireWithinReach(const SnapshotFiles& files) {
  for (const std::string& path : {files.state, files.model}) {
    if (std::error_code ignored; fs::exists(path, ignored)) {
      const InputFile file(path);
      At(path, [&] { RequireMemory(file.size()); });
      char first = 0;
      DOPPIO_REQUIRE(pread(file.descriptor(), &first, 1, 0) >= 0, "{}: cannot read it: {}.", path,
                     std::strerror(errno));
    }
  }
}

void RequireWhole(const SnapshotFiles& files) {
  const SavedState state = files.hdf5 ? ReadHdf5State(files.state) : ReadBinaryState(files.state);
  DOPPIO_REQUIRE(IsAsSaved(state), "{}: the file has changed since it was saved.", files.state);
  if (!state.model.empty()) {
    const std::string model = FindModel(state.model, files.state, state.parts);
    ReadWeights(model);
    DOPPIO_REQUIRE(WasSavedWith(state, model), "{}: the file has changed since it was saved.",
                   model);
  }
}

void WarnOfLaterWritten(const std::vector<SnapshotFiles>& found, const SnapshotFiles& taken) {
  const auto later = std::find_if(found.rbegin(), found.rend(), [&](const SnapshotFiles& files) {
    return files.iteration < taken.iteration && WasWrittenAfter(files.state, taken.state);
  });
  LOG_IF(WARNING, later != found.rend())
      << "Taking " << taken.state << ", the highest, though " << later->state
      << " was written after it. If a run went back to an earlier snapshot, remove those that it "
      << "left behind, or give --snapshot the one to resume.";
}

}  // namespace

SnapshotFiles FilesOfSnapshot(const std::string& prefix, int iteration, bool hdf5) {
  const auto name = [&](const char* extension) {
    return fmt::format("{}_iter_{}.{}{}", prefix, iteration, extension, hdf5 ? ".h5" : "");
  };
  return {iteration, name("caffemodel"), name("solverstate"), hdf5};
}

std::string LatestSnapshot(const SolverParameter& solver) {
  const std::vector<SnapshotFiles> found = SnapshotsUnder(solver.snapshot_prefix());
  for (auto files = found.rbegin(); files != found.rend(); ++files) {
    RequireWithinReach(*files);
    try {
      RequireWhole(*files);
      WarnOfLaterWritten(found, *files);
      return files->state;
    } catch (const Error& error) {
      LOG(WARNING) << "Skipping the snapshot of iteration " << files->iteration << ". "
                   << error.what();
    }
  }
  return "";
}

void WarnOfEarlierRun(const SolverParameter& solver) {
  const std::vector<SnapshotFiles> states = SnapshotsUnder(solver.snapshot_prefix());
  const std::vector<SnapshotFiles> models =
      SnapshotsUnder(solver.snapshot_prefix(), &SnapshotFiles::model);
  LOG_IF(WARNING, !states.empty() || !models.empty())
      << "An earlier run has left snapshots, up to "
      << (states.empty() ? models.back().model : states.back().state)
      << ". This run starts afresh, replaces its metrics and may overwrite them, and "
      << "--snapshot=latest takes the highest of either. To keep both apart, change "
         "snapshot_prefix.";
}

void WarnOfGoingBack(const SolverParameter& solver, const std::string& state_file) {
  const std::vector<SnapshotFiles> found = SnapshotsUnder(solver.snapshot_prefix());
  const auto resumed = std::find_if(found.begin(), found.end(), [&](const SnapshotFiles& files) {
    std::error_code ignored;
    return fs::equivalent(files.state, state_file, ignored);
  });
  LOG_IF(WARNING, resumed != found.end() && resumed->iteration < found.back().iteration)
      << "There are later snapshots, up to " << found.back().state
      << ". This run may overwrite them, and until it passes them, --snapshot=latest takes those. "
      << "Remove them, or change snapshot_prefix.";
}

bool WasWrittenAfter(const std::string& file, const std::string& other) {
  constexpr std::chrono::seconds kCoarsestClock(2);
  std::error_code file_missing;
  std::error_code other_missing;
  const fs::file_time_type written = fs::last_write_time(file, file_missing);
  const fs::file_time_type other_written = fs::last_write_time(other, other_missing);
  return !file_missing && !other_missing && written > other_written + kCoarsestClock;
}

void RemoveSnapshot(const SnapshotFiles& files) {
  // In this order, a state that exists has its weights.
  for (const std::string& path : {files.state, files.model}) {
    std::error_code failure;
    fs::remove(path, failure);
    if (failure) {
      LOG(WARNING) << path << ": cannot remove this old snapshot: " << failure.message() << ".";
      return;
    }
  }
}

void LinkBestSnapshot(const std::string& prefix, const SnapshotFiles& files) {
  const fs::path link = prefix + "_best.caffemodel" + (files.hdf5 ? ".h5" : "");
  std::error_code failure;
  if (!fs::exists(files.model, failure)) {  // A run that went back finds its best pruned.
    return;
  }
  const bool replaces = fs::is_symlink(link, failure);
  const fs::path fresh = link.string() + (replaces ? ".new" : "");
  if (replaces && fs::is_symlink(fresh, failure)) {
    fs::remove(fresh, failure);
  }
  fs::create_symlink(fs::path(files.model).filename(), fresh, failure);
  if (replaces && !failure) {
    fs::rename(fresh, link, failure);
  }
  LOG_IF(WARNING, failure) << link.string() << ": cannot make this link to the best snapshot, "
                           << files.model << ": " << failure.message() << ".";
}

}  // namespace caffe
