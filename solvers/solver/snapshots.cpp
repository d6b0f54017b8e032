// What a Solver saves and restores. Its Snapshotter writes the files.
#include <utility>

#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/state_part.hpp"
#include "solvers/parallel/replica.hpp"
#include "solvers/snapshots/snapshot_files.hpp"
#include "solvers/snapshots/snapshotter.hpp"
#include "solvers/snapshots/write_checks.hpp"
#include "solvers/solver.hpp"

namespace caffe {

template <typename Dtype>
void Solver<Dtype>::Snapshot() {
  snapshotter_->Start();
  snapshotter_->Wait();
}

// Until the first layer has given another batch, nothing of the next iteration has run, so the
// snapshot is exact. An error on one rank ends the others at once, with no time to write.
template <typename Dtype>
void Solver<Dtype>::SnapshotAfterFailure() {
  const bool exact = between_iterations_ || (position_after_update_ >= 0 &&
                                             position_after_update_ == PositionOfFirstLayer(*net_));
  if (!exact || !param_.snapshot_after_train() || replica_ != nullptr || snapshotter_->Has(iter_)) {
    return;
  }
  try {
    Snapshot();
  } catch (const Error& error) {
    LOG(WARNING) << "There is no closing snapshot. " << error.what();
  }
}

template <typename Dtype>
void Solver<Dtype>::Restore(const char* resume_file) {
  DOPPIO_REQUIRE(resume_file != nullptr, "Restore needs the path of a .solverstate file.");
  snapshotter_->Restore(resume_file);
}

template <typename Dtype>
void Solver<Dtype>::CheckSnapshotWritePermissions() {
  CheckSnapshotPrefix(param_, iter_);
}

template <typename Dtype>
void Solver<Dtype>::ClaimPrefix() {
  snapshotter_->ClaimPrefix();
}

template <typename Dtype>
string Solver<Dtype>::SnapshotFilename(const string& extension) const {
  return SnapshotStem(param_.snapshot_prefix(), iter_) + extension;
}

template <typename Dtype>
string Solver<Dtype>::SnapshotToBinaryProto() {
  return snapshotter_->WriteWeights(/*hdf5=*/false);
}

template <typename Dtype>
string Solver<Dtype>::SnapshotToHDF5() {
  return snapshotter_->WriteWeights(/*hdf5=*/true);
}

template <typename Dtype>
void Solver<Dtype>::AddStatePart(const string& name, std::function<void(StatePart*)> save,
                                 std::function<void(const StatePart&)> restore) {
  snapshotter_->run_state().Add(name, std::move(save), std::move(restore));
}

template <typename Dtype>
vector<StatePart> Solver<Dtype>::SaveParts() const {
  return snapshotter_->run_state().Save();
}

template <typename Dtype>
void Solver<Dtype>::RestoreParts(const vector<StatePart>& parts) {
  RestartSmoothedLoss();
  snapshotter_->run_state().Restore(parts);
}

template <typename Dtype>
void Solver<Dtype>::SaveLoopState(StatePart* part) const {
  part->add_text(type());
  part->add_integer(param_.average_loss());
  part->add_integer(first_smoothed_iter_);
  part->mutable_real()->Add(losses_.begin(), losses_.end());
}

template <typename Dtype>
void Solver<Dtype>::RestoreLoopState(const StatePart& part) {
  if (CountOf(part, 0) == param_.average_loss() && CountOf(part, 1) <= iter_) {
    first_smoothed_iter_ = static_cast<int>(CountOf(part, 1));
    losses_.assign(part.real().begin(), part.real().end());
  }
}

}  // namespace caffe
