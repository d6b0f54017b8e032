#include "solvers/snapshots/write_checks.hpp"

#include <climits>
#include <filesystem>
#include <set>
#include <utility>

#include <glog/logging.h>

#include "base/text.hpp"
#include "io/atomic_file.hpp"
#include "solvers/option_place.hpp"
#include "solvers/snapshots/snapshot_files.hpp"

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

}  // namespace

void CheckSnapshotPrefix(const SolverParameter& solver, int iteration) {
  if (solver.snapshot() != 0) {
    DOPPIO_REQUIRE_OPTION(solver, "snapshot", solver.has_snapshot_prefix(),
                          "snapshot is {}, but there is no snapshot_prefix to name the files.",
                          solver.snapshot());
    PrepareSnapshotFolder(solver, iteration);
  }
  DOPPIO_REQUIRE_OPTION(solver, "snapshot_best",
                        !solver.snapshot_best() || solver.has_snapshot_prefix(),
                        "snapshot_best needs a snapshot_prefix to name the files.");
}

void PrepareSnapshotFolder(const SolverParameter& solver, int iteration) {
  if (!Caffe::root_solver()) {
    return;
  }
  const string folder = FolderOfPrefix(solver.snapshot_prefix());
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  DOPPIO_REQUIRE_OPTION(solver, "snapshot_prefix", !failure,
                        "cannot make the folder \"{}\" for snapshots: {}. Change snapshot_prefix.",
                        folder, failure.message());
  try {
    RequireWritable(SnapshotStem(solver.snapshot_prefix(), iteration));
  } catch (const Error& error) {
    throw error.At(PlaceOf(solver, "snapshot_prefix"))
        .WithAdvice("So snapshots cannot be written. Change snapshot_prefix.");
  }
}

template <typename Dtype>
void CheckSnapshotFormat(const SolverParameter& solver, const Net<Dtype>& net,
                         int64_t state_elements) {
  if (solver.snapshot_format() == SolverParameter::HDF5) {
    RequireDistinctDatasets(solver, net);
    return;
  }
  int64_t elements = 0;
  for (const auto& weight : net.params()) {
    elements += weight->dims().count() * (solver.snapshot_diff() ? 2 : 1);
  }
  WarnUnlessCaffeCanRead(solver, "weights", elements * sizeof(Dtype));
  WarnUnlessCaffeCanRead(solver, "history", state_elements * sizeof(Dtype));
}

template void CheckSnapshotFormat(const SolverParameter&, const Net<float>&, int64_t);
template void CheckSnapshotFormat(const SolverParameter&, const Net<double>&, int64_t);

}  // namespace caffe
