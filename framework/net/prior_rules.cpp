#include "framework/net/prior_rules.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include <glog/logging.h>

#include "framework/definition/describe.hpp"
#include "framework/registry.hpp"
#include "framework/running/runner.hpp"

namespace caffe {
namespace {

bool MakesPriors(const LayerParameter& layer) {
  return ReadsBlock(layer.type(), "prior_box_param");
}

// The classes of a layer whose bottoms begin with offsets, scores and priors; else 0.
int64_t ClassesScoredByPrior(const LayerParameter& layer) {
  if (ReadsBlock(layer.type(), "multibox_loss_param")) {
    return layer.multibox_loss_param().num_classes();
  }
  return ReadsBlock(layer.type(), "detection_output_param")
             ? layer.detection_output_param().num_classes()
             : 0;
}

template <typename Dtype>
class PriorReader {
 public:
  PriorReader(int reader, NetParts<Dtype>* parts) : reader_(reader), parts_(*parts) {}

  // Whether there are offsets and scores for each prior, and for no others.
  bool Fits() const {
    const Blobs<Dtype>& bottoms = parts_.bottoms[reader_];
    const int64_t classes = ClassesScoredByPrior(parts_.definition(reader_));
    const int64_t corners = bottoms[2]->dims().count(2);
    const int64_t offsets = bottoms[0]->dims().count(1);
    return 4 * bottoms[1]->dims().count(1) == corners * classes &&
           (offsets == corners || offsets == corners * classes);
  }

  // The layers that make and join its priors, in order. None if a rule is stated or chosen already,
  // or if any priors come from elsewhere.
  vector<int> Makers() const {
    vector<int> makers;
    std::set<int> blobs = {parts_.wiring.bottoms[reader_][2]};
    const auto is_needed = [&](int blob) { return blobs.count(blob) > 0; };
    for (int id = reader_ - 1; id >= 0; --id) {
      const vector<int>& tops = parts_.wiring.tops[id];
      if (std::none_of(tops.begin(), tops.end(), is_needed)) {
        continue;
      }
      const LayerParameter& layer = parts_.definition(id);
      const PriorBoxParameter& options = layer.prior_box_param();
      if (IsKind(layer, LayerKind::kFanOut) || IsKind(layer, LayerKind::kConcatenation)) {
        blobs.insert(parts_.wiring.bottoms[id].begin(), parts_.wiring.bottoms[id].end());
      } else if (!MakesPriors(layer) || options.has_rule() || options.has_denser_prior_boxes() ||
                 options.min_size().empty()) {
        return {};
      }
      makers.insert(makers.begin(), id);
    }
    return makers;
  }

  void Remake(const vector<int>& makers, std::optional<PriorBoxParameter::Rule> rule,
              const std::shared_ptr<Runtime>& runtime) {
    for (const int id : makers) {
      LayerParameter definition = parts_.definition(id);
      if (MakesPriors(definition)) {
        PriorBoxParameter& options = *definition.mutable_prior_box_param();
        rule ? options.set_rule(*rule) : options.clear_rule();
        parts_.layers[id] = LayerRegistry<Dtype>::CreateLayer(definition);
        Runner<Dtype>::Adopt(parts_.layers[id].get(), runtime);
      }
      InLayer(definition, [&] { parts_.layers[id]->SetUp(parts_.bottoms[id], parts_.tops[id]); });
    }
  }

 private:
  int reader_;
  NetParts<Dtype>& parts_;
};

}  // namespace

template <typename Dtype>
void InferPriorRule(int layer, const std::shared_ptr<Runtime>& runtime, NetParts<Dtype>* parts) {
  const int64_t classes = ClassesScoredByPrior(parts->definition(layer));
  const Blobs<Dtype>& bottoms = parts->bottoms[layer];
  const auto has_items = [](const Blob<Dtype>* blob) { return blob->num_axes() >= 2; };
  if (classes == 0 || bottoms.size() < 3 ||
      !std::all_of(bottoms.begin(), bottoms.begin() + 3, has_items)) {
    return;
  }
  PriorReader<Dtype> reader(layer, parts);
  const vector<int> makers = reader.Fits() ? vector<int>() : reader.Makers();
  if (makers.empty()) {
    return;
  }
  for (const auto rule : {PriorBoxParameter::FACEBOXES, PriorBoxParameter::TEXTBOXES}) {
    // TextBoxes finds one class. In another net, twice as many boxes are more likely a mistake.
    if (rule == PriorBoxParameter::TEXTBOXES && classes != 2) {
      continue;
    }
    reader.Remake(makers, rule, runtime);
    if (reader.Fits()) {
      LOG(WARNING) << Describe(parts->definition(layer)) << ": it has as many boxes as the fork "
                   << (rule == PriorBoxParameter::FACEBOXES ? "FaceBoxes" : "TextBoxes")
                   << " has priors, so its PriorBox layers take `rule: "
                   << PriorBoxParameter::Rule_Name(rule)
                   << "`. State that in their prior_box_param.";
      return;
    }
  }
  reader.Remake(makers, std::nullopt, runtime);
}

template void InferPriorRule(int, const std::shared_ptr<Runtime>&, NetParts<float>*);
template void InferPriorRule(int, const std::shared_ptr<Runtime>&, NetParts<double>*);

}  // namespace caffe
