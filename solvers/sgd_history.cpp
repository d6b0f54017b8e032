// Saving and restoring the history of an update rule.
#include <algorithm>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/state_part.hpp"
#include "io/weights.hpp"
#include "solvers/checks/checks.hpp"
#include "solvers/saved_state.hpp"
#include "solvers/sgd_solvers.hpp"

namespace caffe {
namespace {

constexpr const char* kHistoryAdvice =
    "Resume with the net and the solver type that wrote it, or start from its .caffemodel with "
    "--weights.";

template <typename Dtype>
void RequireHistoryFits(const vector<Tensor>& stored,
                        const vector<shared_ptr<Blob<Dtype>>>& history, const char* type) {
  DOPPIO_REQUIRE(stored.size() == history.size(), "it has {}, but {} on this net has {}. {}",
                 Counted(stored.size(), "history blob"), type, history.size(), kHistoryAdvice);
  for (size_t i = 0; i < stored.size(); ++i) {
    DOPPIO_REQUIRE(stored[i].shape().Trimmed() == history[i]->dims().Trimmed(),
                   "its history blob {} is {}, but the net's weight is {}. {}", i,
                   stored[i].shape(), history[i]->dims(), kHistoryAdvice);
  }
}

// Types whose histories mean the same give one name.
string KindOfHistory(const string& type) {
  return type == "Nesterov" ? "SGD" : type == "AdamW" ? "Adam" : type;
}

// Caffe's own snapshots do not name their type, but a sum of squares is never negative.
void RequireHistoryOfType(const SavedState& state, const string& type) {
  if (const StatePart* const loop = FindPart(state.parts, kLoopPart)) {
    DOPPIO_REQUIRE(KindOfHistory(TextOf(*loop, 0)) == KindOfHistory(type),
                   "it has the history of a solver of type {}, which {} would misread. {}",
                   TextOf(*loop, 0), type, kHistoryAdvice);
  } else if (type == "AdaGrad" || type == "RMSProp" || type == "AdaDelta") {
    for (const Tensor& history : state.history) {
      const vector<float> values = history.ToVector<float>();
      DOPPIO_REQUIRE(std::none_of(values.begin(), values.end(), [](float x) { return x < 0; }),
                     "its history has negative values, so it is not that of {}. {}", type,
                     kHistoryAdvice);
    }
  }
}

void WriteState(SavedState state, const SnapshotFiles& files) {
  SetModel(files.model, &state);
  (files.hdf5 ? WriteHdf5State : WriteBinaryState)(state, files.state);
}

}  // namespace

template <typename Dtype>
void SGDSolver<Dtype>::SnapshotSolverState(const string& model_filename) {
  if (this->param_.snapshot_format() == SolverParameter::HDF5) {
    SnapshotSolverStateToHDF5(model_filename);
  } else {
    SnapshotSolverStateToBinaryProto(model_filename);
  }
}

template <typename Dtype>
void SGDSolver<Dtype>::SnapshotSolverStateToBinaryProto(const string& model_filename) {
  WriteState(CurrentState(),
             {this->iter_, model_filename, this->SnapshotFilename(".solverstate"), false});
}

template <typename Dtype>
void SGDSolver<Dtype>::SnapshotSolverStateToHDF5(const string& model_filename) {
  WriteState(CurrentState(),
             {this->iter_, model_filename, this->SnapshotFilename(".solverstate.h5"), true});
}

template <typename Dtype>
std::function<void(const SnapshotFiles&)> SGDSolver<Dtype>::CaptureSolverState() {
  if (!IsBuiltIn()) {
    return nullptr;
  }
  return [state = CurrentState()](const SnapshotFiles& files) mutable {
    WriteState(std::move(state), files);
  };
}

template <typename Dtype>
void SGDSolver<Dtype>::RestoreSolverStateFromBinaryProto(const string& state_file) {
  Resume(ReadBinaryState(state_file), state_file);
}

template <typename Dtype>
void SGDSolver<Dtype>::RestoreSolverStateFromHDF5(const string& state_file) {
  Resume(ReadHdf5State(state_file), state_file);
}

template <typename Dtype>
int64_t SGDSolver<Dtype>::HistoryElements() const {
  int64_t elements = 0;
  for (const auto& blob : history_) {
    elements += blob->dims().count();
  }
  return elements;
}

template <typename Dtype>
SavedState SGDSolver<Dtype>::CurrentState() const {
  SavedState state = {this->iter_, this->current_step_, "", {}};
  state.minimum_loss = this->minimum_loss_;
  state.last_event = this->iter_last_event_;
  state.parts = this->SaveParts();
  const ElementType type = ElementTypeOf<Dtype>();
  const Tensor zero = Tensor::Full({}, type, 0);
  for (const auto& blob : history_) {
    SyncedMemory& values = *blob->data();
    state.history.push_back(values.known_zero() ? zero.Broadcast(blob->dims())
                                                : values.Snapshot(blob->dims(), type).To(type));
  }
  return state;
}

template <typename Dtype>
void SGDSolver<Dtype>::Resume(const SavedState& state, const string& state_file) {
  DOPPIO_REQUIRE(state.iteration >= 0, "{}: its iteration is {}, so the file is damaged.",
                 state_file, state.iteration);
  At(state_file, [&] {
    RequireHistoryFits(state.history, history_, this->type());
    RequireHistoryOfType(state, this->type());
  });
  RequireAsSaved(state, state_file);
  if (!state.model.empty()) {
    const string model = FindModel(state.model, state_file, state.parts);
    RequireSavedTogether(state, state_file, model);
    if (!this->net_->class_names().empty()) {
      const vector<string> learnt = ReadClassNames(model);
      At(model, [&] { checks::RequireLabelsAsLearnt(learnt, checks::ViewOf(*this->net_)); });
    }
    this->net_->CopyTrainedLayersFrom(model);
  }
  this->iter_ = state.iteration;
  this->current_step_ = state.schedule_step;
  this->minimum_loss_ = state.minimum_loss;
  this->iter_last_event_ = state.last_event;
  for (size_t i = 0; i < history_.size(); ++i) {
    const Tensor stored = state.history[i].To(ElementTypeOf<Dtype>());
    const vector<float>& rates = this->net_->params_lr();
    const bool is_frozen = !rates.empty() && rates[i % rates.size()] == 0;
    if (is_frozen && kernels::SumOfSquares(this->net_->context(), stored) == 0) {
      history_[i]->data()->Clear();  // So that a frozen weight is still skipped.
    } else {
      history_[i]->set_data(stored.Reshape(history_[i]->dims()));
    }
  }
  At(state_file, [&] { this->RestoreParts(state.parts); });
}

}  // namespace caffe
