#include "solvers/snapshot_files.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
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

// Those whose state exists, by rising iteration.
std::vector<SnapshotFiles> SnapshotsUnder(const std::string& prefix) {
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
    if (fs::path(files.state).filename() == name) {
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
      return files->state;
    } catch (const Error& error) {
      LOG(WARNING) << "Skipping the snapshot of iteration " << files->iteration << ". "
                   << error.what();
    }
  }
  return "";
}

void WarnOfEarlierRun(const SolverParameter& solver) {
  const std::vector<SnapshotFiles> found = SnapshotsUnder(solver.snapshot_prefix());
  LOG_IF(WARNING, !found.empty())
      << "An earlier run has left snapshots, up to " << found.back().state
      << ". This run may overwrite them, and --snapshot=latest takes the highest of either. To "
      << "keep both apart, change snapshot_prefix.";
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
