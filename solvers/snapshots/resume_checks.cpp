#include "solvers/snapshots/resume_checks.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/definition/describe.hpp"
#include "framework/state_part.hpp"
#include "layers/data/record_layer.hpp"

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
void AddResumeChecks(Solver<Dtype>* solver) {
  solver->AddStatePart(
      "records", [solver](StatePart* part) { SaveRecordCounts(*solver->net(), part); },
      [solver](const StatePart& part) { RequireSameSplits(*solver->net(), part); });
  solver->AddStatePart(
      "weight_owners", [solver](StatePart* part) { SaveWeightOwners(*solver->net(), part); },
      [solver](const StatePart& part) { RequireSameWeightOwners(*solver->net(), part); });
}

template void AddResumeChecks(Solver<float>*);
template void AddResumeChecks(Solver<double>*);

}  // namespace caffe
