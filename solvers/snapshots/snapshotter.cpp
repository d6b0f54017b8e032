#include "solvers/snapshots/snapshotter.hpp"

#include <utility>

#include <glog/logging.h>

#include "base/error.hpp"
#include "framework/registry.hpp"
#include "io/file_kind.hpp"
#include "io/text/source_location.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/weights.hpp"
#include "solvers/divergence.hpp"
#include "solvers/parallel/communicator.hpp"
#include "solvers/snapshots/saved_state.hpp"
#include "solvers/snapshots/snapshot_files.hpp"
#include "solvers/snapshots/write_checks.hpp"
#include "solvers/solver.hpp"

namespace caffe {
namespace {

template <typename Dtype>
std::shared_ptr<NetParameter> ModelOf(const Net<Dtype>& net, bool with_diffs) {
  auto model = std::make_shared<NetParameter>();
  net.ToProto(model.get(), with_diffs);
  StripSourceLocations(model.get());  // Or the writer would copy every weight to do it.
  return model;
}

}  // namespace

template <typename Dtype>
Snapshotter<Dtype>::Snapshotter(Solver<Dtype>* solver, WeightAverage<Dtype>* average,
                                SnapshotHooks hooks)
    : solver_(solver),
      average_(average),
      hooks_(std::move(hooks)),
      run_state_(solver),
      files_(std::make_unique<RunFiles>(options().snapshot_prefix())),
      series_(std::make_unique<SnapshotSeries>(&options())) {
  run_state_.Add(
      "snapshots", [this](StatePart* part) { series_->SaveState(part); },
      [this](const StatePart& part) { series_->RestoreState(part); });
  run_state_.Add(
      "average", [this](StatePart* part) { average_->Save(part); },
      [this](const StatePart& part) { average_->Restore(part); });
}

template <typename Dtype>
void Snapshotter<Dtype>::BeforeOptionsChange(const SolverParameter& changed) {
  Wait();
  if (changed.snapshot_prefix() != options().snapshot_prefix()) {
    files_ = std::make_unique<RunFiles>(changed.snapshot_prefix());
    series_ = std::make_unique<SnapshotSeries>(&options());
  }
}

template <typename Dtype>
bool Snapshotter<Dtype>::WritesFiles() const {
  return (solver_->ranks() == nullptr || solver_->ranks()->rank() == 0) && Caffe::root_solver();
}

template <typename Dtype>
void Snapshotter<Dtype>::Prepare() {
  if (WritesFiles()) {
    PrepareSnapshotFolder(options(), solver_->iter());
    files_->lock().Acquire();
  }
}

template <typename Dtype>
void Snapshotter<Dtype>::ClaimPrefix() {
  vector<string> loaded = solver_->net()->weight_files();
  for (const auto& test_net : solver_->test_nets()) {
    loaded.insert(loaded.end(), test_net->weight_files().begin(), test_net->weight_files().end());
  }
  if (WritesFiles()) {
    files_->BeforeWriting(loaded);
  }
}

template <typename Dtype>
void Snapshotter<Dtype>::Start(SnapshotSeries::Reason reason) {
  Wait();
  RequireFiniteWeights(*solver_->net(), solver_->iter());
  if (!WritesFiles()) {
    return;
  }
  PrepareSnapshotFolder(options(), solver_->iter());
  ClaimPrefix();
  const SnapshotFiles files = series_->Begin(solver_->iter(), reason);
  files_->BeforeSnapshot(files, options().snapshot_best());
  // The weights come first, so that a state that exists has them.
  if (auto write_state = hooks_.capture_state()) {
    series_->Write(
        [files, write_weights = CaptureWeights(), write_state = std::move(write_state)]() mutable {
          std::exchange(write_weights, nullptr)(files);
          std::exchange(write_state, nullptr)(files);
        });
  } else {
    hooks_.write_state(WriteWeights(files.hdf5));
    series_->Write([] {});
  }
}

template <typename Dtype>
void Snapshotter<Dtype>::KeepAsBest() {
  if (WritesFiles() && Has(solver_->iter())) {
    Wait();
    series_->MarkBest(solver_->iter());
  } else {
    Start(SnapshotSeries::Reason::kBestTest);
  }
}

template <typename Dtype>
SnapshotWrite Snapshotter<Dtype>::CaptureWeights() const {
  const Net<Dtype>& net = *solver_->net();
  const auto averaged = average_->Show();
  if (options().snapshot_format() == SolverParameter::HDF5) {
    return [layers = net.OwnedWeights(options().snapshot_diff()), metadata = net.metadata()](
               const SnapshotFiles& files) { WriteHdf5Weights(files.model, layers, metadata); };
  }
  return [model = ModelOf(net, options().snapshot_diff())](const SnapshotFiles& files) {
    WriteBinaryProto(*model, files.model);
  };
}

template <typename Dtype>
string Snapshotter<Dtype>::WriteWeights(bool hdf5) const {
  const auto averaged = average_->Show();
  string path = FilesOfSnapshot(options().snapshot_prefix(), solver_->iter(), hdf5).model;
  if (hdf5) {
    solver_->net()->ToHDF5(path, options().snapshot_diff());
  } else {
    WriteBinaryProto(*ModelOf(*solver_->net(), options().snapshot_diff()), path);
  }
  return path;
}

template <typename Dtype>
void Snapshotter<Dtype>::Collect(bool wait) {
  if (const std::optional<SnapshotFiles> files = series_->Collect(wait)) {
    hooks_.on_written(*files);
  }
}

template <typename Dtype>
void Snapshotter<Dtype>::WaitAfter(const std::function<void()>& training) {
  try {
    training();
  } catch (...) {
    try {
      Wait();
    } catch (const Error& error) {
      LOG(ERROR) << error.what();
    }
    throw;
  }
  Wait();
}

template <typename Dtype>
void Snapshotter<Dtype>::Restore(const string& resume_file) {
  const string path = FindState(resume_file);
  Wait();
  average_->Clear();
  hooks_.restore_state(path, KindOfFile(path) == FileKind::kHdf5);
  series_->KeepOnlyIfAt(solver_->iter(), path);
  files_->NoteResumed(solver_->iter());
  restored_from_ = path;
}

DOPPIO_INSTANTIATE(Snapshotter);

}  // namespace caffe
