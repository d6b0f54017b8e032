#include "solvers/snapshots/history.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/state_part.hpp"
#include "io/weights/weights.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/update.hpp"
#include "solvers/checks/checks.hpp"

namespace caffe {
namespace {

constexpr const char* kHistoryAdvice =
    "Resume with the net and the solver type that wrote it, or start from its .caffemodel with "
    "--weights.";

template <typename Dtype>
void RequireHistoryFits(const vector<Tensor>& stored, const History<Dtype>& history,
                        const char* type) {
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

}  // namespace

template <typename Dtype>
vector<Tensor> CaptureHistory(const History<Dtype>& history) {
  const ElementType type = ElementTypeOf<Dtype>();
  const Tensor zero = Tensor::Full({}, type, 0);
  vector<Tensor> captured;
  for (const auto& blob : history) {
    SyncedMemory& values = *blob->data();
    captured.push_back(values.known_zero() ? zero.Broadcast(blob->dims())
                                           : values.Snapshot(blob->dims(), type).To(type));
  }
  return captured;
}

void WriteState(SavedState state, const SnapshotFiles& files) {
  SetModel(files.model, &state);
  (files.hdf5 ? WriteHdf5State : WriteBinaryState)(state, files.state);
}

template <typename Dtype>
void RestoreWeightsAndHistory(const SavedState& state, const string& state_file, const char* type,
                              Net<Dtype>* net, const History<Dtype>& history) {
  DOPPIO_REQUIRE(state.iteration >= 0, "{}: its iteration is {}, so the file is damaged.",
                 state_file, state.iteration);
  At(state_file, [&] {
    RequireHistoryFits(state.history, history, type);
    RequireHistoryOfType(state, type);
  });
  RequireAsSaved(state, state_file);
  if (!state.model.empty()) {
    const string model = FindModel(state.model, state_file, state.parts);
    RequireSavedTogether(state, state_file, model);
    if (!net->class_names().empty()) {
      const vector<string> learnt = ReadClassNames(model);
      At(model, [&] { checks::RequireSameLabelsAsWeights(learnt, checks::ViewOf(*net)); });
    }
    net->CopyTrainedLayersFrom(model);
  }
  for (size_t i = 0; i < history.size(); ++i) {
    const Tensor stored = state.history[i].To(ElementTypeOf<Dtype>());
    const vector<float>& rates = net->params_lr();
    const bool is_frozen = !rates.empty() && rates[i % rates.size()] == 0;
    if (is_frozen && kernels::SumOfSquares(net->context(), stored) == 0) {
      history[i]->data()->Clear();  // So that a frozen weight is still skipped.
    } else {
      history[i]->set_data(stored.Reshape(history[i]->dims()));
    }
  }
}

template vector<Tensor> CaptureHistory(const History<float>&);
template vector<Tensor> CaptureHistory(const History<double>&);
template void RestoreWeightsAndHistory(const SavedState&, const string&, const char*, Net<float>*,
                                       const History<float>&);
template void RestoreWeightsAndHistory(const SavedState&, const string&, const char*, Net<double>*,
                                       const History<double>&);

}  // namespace caffe
