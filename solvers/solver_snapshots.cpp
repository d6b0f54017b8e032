// Taking snapshots, and resuming from them.
#include <climits>
#include <filesystem>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "io/binary_proto.hpp"
#include "io/file.hpp"
#include "io/file_kind.hpp"
#include "io/source_location.hpp"
#include "solvers/divergence.hpp"
#include "solvers/option_place.hpp"
#include "solvers/saved_state.hpp"
#include "solvers/solver.hpp"

namespace caffe {
namespace {

void RequireRoomInProto(const SolverParameter& solver, const char* what, int64_t bytes) {
  constexpr int64_t kRoomForNamesAndShapes = 1 << 20;
  DOPPIO_REQUIRE_OPTION(solver, "snapshot_format", bytes <= INT_MAX - kRoomForNamesAndShapes,
                        "a snapshot would have {} of {}, but a BINARYPROTO file can hold 2 GiB. "
                        "Set snapshot_format: HDF5.",
                        ByteSize(bytes), what);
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
  RequireRoomInProto(param_, "weights", elements * sizeof(Dtype));
  RequireRoomInProto(param_, "history", HistoryElements() * sizeof(Dtype));
}

template <typename Dtype>
void Solver<Dtype>::CheckSnapshotWritePermissions() {
  if (param_.snapshot() != 0) {
    DOPPIO_REQUIRE_OPTION(param_, "snapshot", param_.has_snapshot_prefix(),
                          "snapshot is {}, but there is no snapshot_prefix to name the files.",
                          param_.snapshot());
    PrepareSnapshotFolder();
  }
}

template <typename Dtype>
void Solver<Dtype>::PrepareSnapshotFolder() const {
  const std::filesystem::path folder =
      std::filesystem::path(param_.snapshot_prefix()).parent_path();
  std::error_code failure;
  if (!folder.empty()) {
    std::filesystem::create_directories(folder, failure);
  }
  DOPPIO_REQUIRE_OPTION(param_, "snapshot_prefix", !failure,
                        "cannot make the folder \"{}\" for snapshots: {}. Change snapshot_prefix.",
                        folder.string(), failure.message());
  try {
    const AtomicFile never_committed(SnapshotFilename(".solverstate"));
  } catch (const Error& error) {
    Fail("{}: snapshots cannot be written. {} Change snapshot_prefix.",
         PlaceOf(param_, "snapshot_prefix"), error.what());
  }
}

template <typename Dtype>
void Solver<Dtype>::Snapshot() {
  RequireFiniteWeights(*net_, iter_);
  PrepareSnapshotFolder();
  const bool hdf5 = param_.snapshot_format() == SolverParameter::HDF5;
  // In this order, a state that exists has its weights.
  const string model = hdf5 ? SnapshotToHDF5() : SnapshotToBinaryProto();
  SnapshotSolverState(model);
  observer_->OnSnapshot(
      {iter_, model, SnapshotFilename(hdf5 ? ".solverstate.h5" : ".solverstate"), hdf5});
}

template <typename Dtype>
string Solver<Dtype>::SnapshotFilename(const string& extension) const {
  return fmt::format("{}_iter_{}{}", param_.snapshot_prefix(), iter_, extension);
}

template <typename Dtype>
string Solver<Dtype>::SnapshotToBinaryProto() {
  string path = SnapshotFilename(".caffemodel");
  NetParameter model;
  net_->ToProto(&model, param_.snapshot_diff());
  StripSourceLocations(&model);  // Or the writer would copy every weight to do it.
  WriteBinaryProto(model, path);
  return path;
}

template <typename Dtype>
string Solver<Dtype>::SnapshotToHDF5() {
  string path = SnapshotFilename(".caffemodel.h5");
  net_->ToHDF5(path, param_.snapshot_diff());
  return path;
}

template <typename Dtype>
void Solver<Dtype>::Restore(const char* resume_file) {
  DOPPIO_REQUIRE(resume_file != nullptr, "Restore needs the path of a .solverstate file.");
  const string path = FindState(resume_file);
  if (KindOfFile(path) == FileKind::kHdf5) {
    RestoreSolverStateFromHDF5(path);
  } else {
    RestoreSolverStateFromBinaryProto(path);
  }
}

}  // namespace caffe
