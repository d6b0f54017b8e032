#include "solvers/snapshots/snapshot_series.hpp"

#include <chrono>
#include <filesystem>
#include <utility>
#include <vector>

#include "base/threads.hpp"
#include "framework/state_part.hpp"
#include "solvers/snapshots/snapshot_files.hpp"

namespace caffe {

SnapshotFiles SnapshotSeries::Begin(int iteration, Reason reason) {
  next_ = whole_;
  next_->entries[iteration] = {solver_->snapshot_format() == SolverParameter::HDF5, reason};
  if (reason == Reason::kBestTest) {
    next_->best = iteration;
  }
  files_ = FilesOf(iteration, *next_);
  return files_;
}

void SnapshotSeries::Write(std::function<void()> write) {
  writing_ = std::async(std::launch::async, [write = std::move(write), prune = Prune(&*next_)] {
    const SerialScope serial;
    const ForkDelay delay;
    write();
    prune();
  });
}

std::optional<SnapshotFiles> SnapshotSeries::Collect(bool wait) {
  if (writing_.valid() && !wait &&
      writing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    return std::nullopt;
  }
  const std::optional<Listing> listing = std::exchange(next_, std::nullopt);
  if (!writing_.valid()) {
    return std::nullopt;
  }
  writing_.get();
  whole_ = *listing;
  return files_;
}

bool SnapshotSeries::Has(int iteration) const {
  return (writing_.valid() ? *next_ : whole_).entries.count(iteration) > 0;
}

void SnapshotSeries::MarkBest(int iteration) {
  whole_.best = iteration;
  Prune (&whole_)();
}

void SnapshotSeries::SaveState(StatePart* part) const {
  // With those that are yet to be removed, in case the run is killed first.
  const Listing& listing = next_ ? *next_ : whole_;
  part->add_integer(listing.best);
  for (const auto& [iteration, entry] : listing.entries) {
    part->add_integer(iteration);
    part->add_integer(entry.hdf5 ? 1 : 0);
    part->add_integer(entry.reason == Reason::kBestTest ? 1 : 0);
  }
}

void SnapshotSeries::RestoreState(const StatePart& part) {
  whole_ = {{}, static_cast<int>(IntegerOf(part, 0))};
  for (int i = 1; i < part.integer_size(); i += 3) {
    whole_.entries[static_cast<int>(IntegerOf(part, i))] = {
        IntegerOf(part, i + 1) != 0,
        IntegerOf(part, i + 2) != 0 ? Reason::kBestTest : Reason::kRegular};
  }
}

void SnapshotSeries::KeepOnlyIfAt(int iteration, const std::string& state_file) {
  std::error_code ignored;
  if (!Has(iteration) ||
      !std::filesystem::equivalent(FilesOf(iteration, whole_).state, state_file, ignored)) {
    whole_ = {};
  }
  whole_.entries.erase(whole_.entries.upper_bound(iteration), whole_.entries.end());
  for (auto entry = whole_.entries.begin(); entry != whole_.entries.end();) {
    const bool replaced = WasWrittenAfter(FilesOf(entry->first, whole_).state, state_file);
    entry = replaced ? whole_.entries.erase(entry) : std::next(entry);
  }
}

SnapshotFiles SnapshotSeries::FilesOf(int iteration, const Listing& listing) const {
  return FilesOfSnapshot(solver_->snapshot_prefix(), iteration, listing.entries.at(iteration).hdf5);
}

std::function<void()> SnapshotSeries::Prune(Listing* listing) const {
  std::vector<SnapshotFiles> unwanted;
  uint32_t newer = 0;
  for (auto entry = listing->entries.rbegin(); entry != listing->entries.rend(); ++entry) {
    const bool regular = entry->second.reason == Reason::kRegular;
    const bool recent = solver_->snapshot_keep() == 0 || newer < solver_->snapshot_keep();
    if (entry->first != listing->best && !(regular && recent)) {
      unwanted.push_back(FilesOf(entry->first, *listing));
    }
    newer += regular ? 1 : 0;
  }
  for (const SnapshotFiles& files : unwanted) {
    listing->entries.erase(files.iteration);
  }
  std::optional<SnapshotFiles> best;
  if (listing->entries.count(listing->best) > 0) {
    best = FilesOf(listing->best, *listing);
  }
  return [prefix = solver_->snapshot_prefix(), best, unwanted] {
    if (best) {
      LinkBestSnapshot(prefix, *best);
    }
    for (const SnapshotFiles& files : unwanted) {
      RemoveSnapshot(files);
    }
  };
}

}  // namespace caffe
