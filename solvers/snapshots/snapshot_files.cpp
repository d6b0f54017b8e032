#include "solvers/snapshots/snapshot_files.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <utility>

#include <glog/logging.h>
#include <unistd.h>

#include "base/allocator.hpp"
#include "base/check.hpp"
#include "io/atomic_file.hpp"
#include "io/file.hpp"
#include "io/weights/weights.hpp"
#include "solvers/snapshots/saved_state.hpp"

namespace caffe {
namespace {

namespace fs = std::filesystem;

// A file that cannot be read just now is not damaged, so its work must not be done again.
void RequireReadable(const SnapshotFiles& files) {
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
  RequireAsSaved(state, files.state);
  if (!state.model.empty()) {
    const std::string model = FindModel(state.model, files.state, state.parts);
    ReadWeights(model);
    RequireSavedTogether(state, files.state, model);
  }
}

}  // namespace

std::string FolderOfPrefix(const std::string& prefix) {
  const fs::path folder = fs::path(prefix).parent_path();
  return folder.empty() ? "." : folder;
}

std::string SnapshotStem(const std::string& prefix, int iteration) {
  return fmt::format("{}_iter_{}", prefix, iteration);
}

SnapshotFiles FilesOfSnapshot(const std::string& prefix, int iteration, bool hdf5) {
  const auto name = [&](const char* extension) {
    return fmt::format("{}.{}{}", SnapshotStem(prefix, iteration), extension, hdf5 ? ".h5" : "");
  };
  return {iteration, name("caffemodel"), name("solverstate"), hdf5};
}

std::string BestSnapshotLink(const std::string& prefix, bool hdf5) {
  return prefix + "_best.caffemodel" + (hdf5 ? ".h5" : "");
}

std::vector<SnapshotFiles> SnapshotsUnder(const std::string& prefix) {
  const size_t digits_at = fs::path(prefix + "_iter_").filename().string().size();
  std::set<std::pair<int, bool>> iterations_and_formats;
  std::error_code failure;
  for (const fs::directory_entry& entry : fs::directory_iterator(FolderOfPrefix(prefix), failure)) {
    const std::string name = entry.path().filename();
    int iteration = 0;
    std::from_chars(name.data() + std::min(digits_at, name.size()), name.data() + name.size(),
                    iteration);
    const SnapshotFiles files =
        FilesOfSnapshot(prefix, iteration, entry.path().extension() == ".h5");
    if (fs::path(files.state).filename() == name || fs::path(files.model).filename() == name) {
      iterations_and_formats.emplace(iteration, files.hdf5);
    }
  }
  DOPPIO_REQUIRE(!failure || failure == std::errc::no_such_file_or_directory,
                 "{}: cannot look for snapshots: {}.", FolderOfPrefix(prefix), failure.message());
  std::vector<SnapshotFiles> found;
  for (const auto& [iteration, hdf5] : iterations_and_formats) {
    found.push_back(FilesOfSnapshot(prefix, iteration, hdf5));
  }
  return found;
}

std::set<int> ReadSuperseded(const std::string& prefix) {
  std::ifstream list(prefix + kSupersededSuffix);
  return {std::istream_iterator<int>(list), std::istream_iterator<int>()};
}

void WriteSuperseded(const std::string& prefix, const std::set<int>& iterations) {
  if (std::error_code ignored; iterations.empty()) {
    fs::remove(prefix + kSupersededSuffix, ignored);
  } else {
    WriteFileAtomically(prefix + kSupersededSuffix,
                        fmt::format("{}\n", fmt::join(iterations, "\n")));
  }
}

std::string LatestSnapshot(const SolverParameter& solver) {
  const std::vector<SnapshotFiles> found = SnapshotsUnder(solver.snapshot_prefix());
  const std::set<int> superseded = ReadSuperseded(solver.snapshot_prefix());
  for (auto files = found.rbegin(); files != found.rend(); ++files) {
    if (std::error_code ignored;
        superseded.count(files->iteration) > 0 || !fs::exists(files->state, ignored)) {
      continue;
    }
    RequireReadable(*files);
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
  const fs::path link = BestSnapshotLink(prefix, files.hdf5);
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
