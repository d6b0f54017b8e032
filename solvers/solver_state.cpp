// The parts of a solver's state that Caffe does not save.
#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/definition/describe.hpp"
#include "framework/state_part.hpp"
#include "layers/data/record_layer.hpp"
#include "solvers/monitor.hpp"
#include "solvers/run_files.hpp"
#include "solvers/run_state.hpp"
#include "solvers/saved_state.hpp"
#include "solvers/snapshot_series.hpp"
#include "solvers/solver.hpp"

namespace caffe {
namespace {

template <typename Dtype>
void SaveRecordCounts(const Net<Dtype>& net, StatePart* part) {
  for (const auto& layer : net.layers()) {
    if (const auto* const source = dynamic_cast<const RecordLayer<Dtype>*>(layer.get())) {
      part->add_text(source->layer_param().name());
      part->add_integer(source->listed_records());
    }
  }
}

// Which images are held out for validation depends on all the others.
template <typename Dtype>
void RequireSameSplits(const Net<Dtype>& net, const StatePart& part) {
  StatePart now;
  SaveRecordCounts(net, &now);
  for (int i = 0; i < std::min(now.text_size(), part.text_size()); ++i) {
    const LayerParameter& layer = net.layer_by_name(now.text(i))->layer_param();
    const bool is_split =
        now.text(i) == part.text(i) && layer.image_data_param().validation_share() > 0;
    InLayer(layer, [&] {
      DOPPIO_REQUIRE(!is_split || now.integer(i) == IntegerOf(part, i),
                     "it had {} to train on at the snapshot, and has {} now, so the tests could "
                     "see images that the net has learnt. Resume on the same data and "
                     "validation_share, or start a new run.",
                     Counted(IntegerOf(part, i), "image"), now.integer(i));
    });
  }
}

// The layer of each weight that has a history.
template <typename Dtype>
void SaveWeightOwners(const Net<Dtype>& net, StatePart* part) {
  auto owner = net.param_owners().begin();
  for (const auto& layer : net.layers()) {
    for (size_t i = 0; i < layer->blobs().size(); ++i, ++owner) {
      if (*owner < 0) {
        part->add_text(layer->layer_param().name());
      }
    }
  }
}

// Histories are stored in order, with no names.
template <typename Dtype>
void RequireSameWeightOwners(const Net<Dtype>& net, const StatePart& part) {
  StatePart now;
  SaveWeightOwners(net, &now);
  for (int i = 0; i < std::min(now.text_size(), part.text_size()); ++i) {
    DOPPIO_REQUIRE(now.text(i) == part.text(i),
                   "it has the history of layer {:?} where the net has layer {:?}. Keep the names "
                   "and the order of the layers with weights, or start from its .caffemodel with "
                   "--weights.",
                   part.text(i), now.text(i));
  }
}

}  // namespace

template <typename Dtype>
void Solver<Dtype>::InitSnapshots() {
  run_state_ = std::make_unique<RunState<Dtype>>(this);
  AddStatePart(
      kLoopPart, [this](StatePart* part) { SaveLoopState(part); },
      [this](const StatePart& part) { RestoreLoopState(part); });
  AddStatePart(
      "records", [this](StatePart* part) { SaveRecordCounts(*net_, part); },
      [this](const StatePart& part) { RequireSameSplits(*net_, part); });
  AddStatePart(
      "weight_owners", [this](StatePart* part) { SaveWeightOwners(*net_, part); },
      [this](const StatePart& part) { RequireSameWeightOwners(*net_, part); });
  files_ = std::make_unique<RunFiles>(param_.snapshot_prefix());
  snapshots_ = std::make_unique<SnapshotSeries>(&param_);
  AddStatePart(
      "snapshots", [this](StatePart* part) { snapshots_->SaveState(part); },
      [this](const StatePart& part) { snapshots_->RestoreState(part); });
  monitor_ = nullptr;
  if (Monitor::IsWanted(param_)) {
    monitor_ = std::make_unique<Monitor>(param_, test_nets_);
    AddStatePart(
        "monitor", [this](StatePart* part) { monitor_->SaveState(part); },
        [this](const StatePart& part) { monitor_->RestoreState(part); });
  }
}

template <typename Dtype>
void Solver<Dtype>::AddStatePart(const string& name, std::function<void(StatePart*)> save,
                                 std::function<void(const StatePart&)> restore) {
  run_state_->Add(name, std::move(save), std::move(restore));
}

template <typename Dtype>
vector<StatePart> Solver<Dtype>::SaveParts() const {
  return run_state_->Save();
}

template <typename Dtype>
void Solver<Dtype>::RestoreParts(const vector<StatePart>& parts) {
  losses_.clear();
  first_smoothed_iter_ = iter_;
  run_state_->Restore(parts);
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
