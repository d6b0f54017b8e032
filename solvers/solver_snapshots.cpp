// Taking snapshots, and resuming from them.
#include <climits>
#include <filesystem>
#include <set>
#include <utility>

#include <glog/logging.h>

#include "base/text.hpp"
#include "framework/state_part.hpp"
#include "io/atomic_file.hpp"
#include "io/binary_proto.hpp"
#include "io/file_kind.hpp"
#include "io/source_location.hpp"
#include "solvers/divergence.hpp"
#include "solvers/monitor.hpp"
#include "solvers/option_place.hpp"
#include "solvers/run_files.hpp"
#include "solvers/run_state.hpp"
#include "solvers/saved_state.hpp"
#include "solvers/snapshot_files.hpp"
#include "solvers/snapshot_series.hpp"
#include "solvers/solver.hpp"
#include "solvers/weight_average.hpp"

namespace caffe {
namespace {

void WarnUnlessCaffeCanRead(const SolverParameter& solver, const char* what, int64_t bytes) {
  LOG_IF(WARNING, bytes > INT_MAX)
      << PlaceOf(solver, "snapshot_format") << ": a snapshot will have " << ByteSize(bytes)
      << " of " << what
      << ". Doppio reads such a file, but Caffe needs snapshot_format: HDF5 past 2 GiB.";
}

// HDF5 files a weight under its layer's name and its index. Of a shared one it has only the diff.
template <typename Dtype>
void RequireDistinctDatasets(const SolverParameter& solver, const Net<Dtype>& net) {
  std::set<std::pair<string, size_t>> datasets;
  auto owner = net.param_owners().begin();
  for (const auto& layer : net.layers()) {
    const string& name = layer->layer_param().name();
    for (size_t i = 0; i < layer->blobs().size(); ++i, ++owner) {
      const bool stored = *owner < 0 || solver.snapshot_diff();
      const bool repeated = stored && !datasets.emplace(name, i).second;
      DOPPIO_REQUIRE_OPTION(solver, "snapshot_format", !repeated,
                            "two layers with weights are named \"{}\", and an HDF5 snapshot can "
                            "hold only one. Rename the other.",
                            name);
    }
  }
}

template <typename Dtype>
std::shared_ptr<NetParameter> ModelOf(const Net<Dtype>& net, bool with_diffs) {
  auto model = std::make_shared<NetParameter>();
  net.ToProto(model.get(), with_diffs);
  StripSourceLocations(model.get());  // Or the writer would copy every weight to do it.
  return model;
}

}  // namespace

template <typename Dtype>
void Solver<Dtype>::CheckSnapshotFormat() const {
  if (param_.snapshot_format() == SolverParameter::HDF5) {
    RequireDistinctDatasets(param_, *net_);
    return;
  }
  int64_t elements = 0;
  for (const auto& weight : net_->params()) {
    elements += weight->dims().count() * (param_.snapshot_diff() ? 2 : 1);
  }
  WarnUnlessCaffeCanRead(param_, "weights", elements * sizeof(Dtype));
  WarnUnlessCaffeCanRead(param_, "history",
                         (HistoryElements() + average_->elements()) * sizeof(Dtype));
}

template <typename Dtype>
void Solver<Dtype>::CheckSnapshotWritePermissions() {
  if (param_.snapshot() != 0) {
    DOPPIO_REQUIRE_OPTION(param_, "snapshot", param_.has_snapshot_prefix(),
                          "snapshot is {}, but there is no snapshot_prefix to name the files.",
                          param_.snapshot());
    PrepareSnapshotFolder();
  }
  DOPPIO_REQUIRE_OPTION(param_, "snapshot_best",
                        !param_.snapshot_best() || param_.has_snapshot_prefix(),
                        "snapshot_best needs a snapshot_prefix to name the files.");
}

template <typename Dtype>
void Solver<Dtype>::PrepareSnapshotFolder() const {
  if (!Caffe::root_solver()) {
    return;
  }
  const string folder = FolderOfPrefix(param_.snapshot_prefix());
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  DOPPIO_REQUIRE_OPTION(param_, "snapshot_prefix", !failure,
                        "cannot make the folder \"{}\" for snapshots: {}. Change snapshot_prefix.",
                        folder, failure.message());
  try {
    RequireWritable(SnapshotFilename(""));
  } catch (const Error& error) {
    throw error.At(PlaceOf(param_, "snapshot_prefix"))
        .WithAdvice("So snapshots cannot be written. Change snapshot_prefix.");
  }
}

template <typename Dtype>
void Solver<Dtype>::PrepareForSnapshots() {
  if (writes_files()) {
    PrepareSnapshotFolder();
    files_->lock().Acquire();
  }
}

template <typename Dtype>
void Solver<Dtype>::ClaimPrefix() {
  vector<string> loaded = net_->weight_files();
  for (const auto& test_net : test_nets_) {
    loaded.insert(loaded.end(), test_net->weight_files().begin(), test_net->weight_files().end());
  }
  if (writes_files()) {
    files_->BeforeWriting(loaded);
  }
}

template <typename Dtype>
void Solver<Dtype>::Snapshot() {
  StartSnapshot(/*of_best_test=*/false);
  CollectSnapshot(/*wait=*/true);
}

// Until the first layer has given another batch, nothing of the next iteration has run, so the
// snapshot is exact. An error on one rank ends the others at once, with no time to write.
template <typename Dtype>
void Solver<Dtype>::SnapshotAfterFailure() {
  const bool exact = between_iterations_ || (position_after_update_ >= 0 &&
                                             position_after_update_ == PositionOfFirstLayer(*net_));
  if (!exact || !param_.snapshot_after_train() || replica_ != nullptr || snapshots_->Has(iter_)) {
    return;
  }
  try {
    Snapshot();
  } catch (const Error& error) {
    LOG(WARNING) << "There is no closing snapshot. " << error.what();
  }
}

template <typename Dtype>
void Solver<Dtype>::StartSnapshot(bool of_best_test) {
  using Reason = SnapshotSeries::Reason;
  CollectSnapshot(/*wait=*/true);
  RequireFiniteWeights(*net_, iter_);
  if (!writes_files()) {
    return;
  }
  PrepareSnapshotFolder();
  ClaimPrefix();
  const SnapshotFiles files =
      snapshots_->Begin(iter_, of_best_test ? Reason::kBestTest : Reason::kRegular);
  files_->BeforeSnapshot(files, param_.snapshot_best());
  // The weights come first, so that a state that exists has them.
  if (auto write_state = CaptureSolverState()) {
    snapshots_->Write(
        [files, write_weights = CaptureWeights(), write_state = std::move(write_state)]() mutable {
          std::exchange(write_weights, nullptr)(files);
          std::exchange(write_state, nullptr)(files);
        });
  } else {
    SnapshotSolverState(files.hdf5 ? SnapshotToHDF5() : SnapshotToBinaryProto());
    snapshots_->Write([] {});
  }
}

template <typename Dtype>
std::function<void(const SnapshotFiles&)> Solver<Dtype>::CaptureWeights() const {
  const auto averaged = average_->Show();
  if (param_.snapshot_format() == SolverParameter::HDF5) {
    return [layers = net_->OwnedWeights(param_.snapshot_diff()), metadata = net_->metadata()](
               const SnapshotFiles& files) { WriteHdf5Weights(files.model, layers, metadata); };
  }
  return [model = ModelOf(*net_, param_.snapshot_diff())](const SnapshotFiles& files) {
    WriteBinaryProto(*model, files.model);
  };
}

template <typename Dtype>
void Solver<Dtype>::CollectSnapshot(bool wait) {
  if (const std::optional<SnapshotFiles> files = snapshots_->Collect(wait)) {
    observer_->OnSnapshot(*files);
  }
}

template <typename Dtype>
void Solver<Dtype>::WithSnapshotsFinished(const std::function<void()>& training) {
  try {
    training();
  } catch (...) {
    try {
      CollectSnapshot(/*wait=*/true);
    } catch (const Error& error) {
      LOG(ERROR) << error.what();
    }
    throw;
  }
  CollectSnapshot(/*wait=*/true);
}

template <typename Dtype>
string Solver<Dtype>::SnapshotFilename(const string& extension) const {
  return fmt::format("{}_iter_{}{}", param_.snapshot_prefix(), iter_, extension);
}

template <typename Dtype>
string Solver<Dtype>::SnapshotToBinaryProto() {
  const auto averaged = average_->Show();
  string path = SnapshotFilename(".caffemodel");
  WriteBinaryProto(*ModelOf(*net_, param_.snapshot_diff()), path);
  return path;
}

template <typename Dtype>
string Solver<Dtype>::SnapshotToHDF5() {
  const auto averaged = average_->Show();
  string path = SnapshotFilename(".caffemodel.h5");
  net_->ToHDF5(path, param_.snapshot_diff());
  return path;
}

template <typename Dtype>
void Solver<Dtype>::Restore(const char* resume_file) {
  DOPPIO_REQUIRE(resume_file != nullptr, "Restore needs the path of a .solverstate file.");
  const string path = FindState(resume_file);
  CollectSnapshot(/*wait=*/true);
  average_->Clear();
  if (KindOfFile(path) == FileKind::kHdf5) {
    RestoreSolverStateFromHDF5(path);
  } else {
    RestoreSolverStateFromBinaryProto(path);
  }
  snapshots_->KeepOnlyIfAt(iter_, path);
  files_->NoteResumed(iter_);
  restored_from_ = path;
}

}  // namespace caffe
