#include "tools/predict/predictor.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/net/int8.hpp"
#include "framework/option_blocks.hpp"
#include "solvers/checks/checks.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/flags/weight_files.hpp"
#include "tools/nets/quantization.hpp"

namespace caffe {
namespace {

// The bottoms of a net's Silence layers, from its end.
struct SilencedBlobs {
  vector<string> all;
  // Of those that the net ends in. None in an import, which silences what the model does not give.
  vector<string> last;
};

SilencedBlobs SilencedIn(const NetParameter& definition) {
  SilencedBlobs blobs;
  bool at_end = !IsImported(definition);
  for (auto layer = definition.layer().rbegin(); layer != definition.layer().rend(); ++layer) {
    if (IsKind(*layer, LayerKind::kDiscard)) {
      blobs.all.insert(blobs.all.end(), layer->bottom().begin(), layer->bottom().end());
    } else if (std::exchange(at_end, false)) {
      blobs.last = blobs.all;
    }
  }
  return blobs;
}

// The outputs, and if the net ends in Silence, what that hides.
vector<string> DefaultBlobs(const SilencedBlobs& silenced, const Net<float>& net) {
  vector<string> names;
  for (const int id : net.output_blob_indices()) {
    names.push_back(net.blob_names()[id]);
  }
  const vector<string>& hidden = names.empty() ? silenced.all : silenced.last;
  names.insert(names.end(), hidden.begin(), hidden.end());
  return names;
}

// The regions that Faster R-CNN's scores and offsets are for.
vector<string> ProposedRegions(const Net<float>& net) {
  vector<string> names;
  for (const auto& layer : net.layers()) {
    if (IsKind(layer->layer_param(), LayerKind::kGivesRegions)) {
      names.push_back(layer->layer_param().top(0));
    }
  }
  return names;
}

// Without repeats, in the order that they first come.
vector<string> Distinct(const vector<string>& names) {
  vector<string> distinct;
  for (const string& name : names) {
    if (std::count(distinct.begin(), distinct.end(), name) == 0) {
      distinct.push_back(name);
    }
  }
  return distinct;
}

// The last layer to write the blob.
const LayerParameter& MakerOf(const Net<float>& net, const string& blob) {
  int layer = static_cast<int>(net.layers().size()) - 1;
  const auto writes = [&](const Blobs<float>& tops) {
    return std::count(tops.begin(), tops.end(), &net.blob(blob)) > 0;
  };
  while (!writes(net.top_vecs()[layer])) {
    --layer;
  }
  return net.layers()[layer]->layer_param();
}

Prediction::Kind KindOf(const LayerParameter& maker, const Tensor& value) {
  const Shape& shape = value.shape();
  if (IsKind(maker, LayerKind::kGivesDetections) && shape.rank() == 4 && shape[3] == 7) {
    return maker.detection_output_param().normalized_bbox() ? Prediction::kDetections
                                                            : Prediction::kPixelDetections;
  }
  if (IsKind(maker, LayerKind::kGivesRegions) || shape.count() == 0) {
    return Prediction::kValues;
  }
  const bool has_classes = IsKind(maker, LayerKind::kGivesIndices);
  if (shape.rank() == 4 && shape[1] > 0 && shape.count(2) > 1) {
    return has_classes && shape[1] == 1 ? Prediction::kClassMaps : Prediction::kImages;
  }
  return !has_classes && !IsInteger(value.type()) && shape.rank() >= 2 && shape[1] > 1 &&
                 shape.count(2) == 1
             ? Prediction::kScores
             : Prediction::kValues;
}

// In ONNX, DetectionOutput is many nodes. Its rows are known by their shape, which cannot be scores
// for the classes that the model names.
bool IsExportedDetections(const Net<float>& net, const Shape& shape) {
  return !net.class_names().empty() && shape == Shape{1, 1, shape[2], 7};
}

// Of YOLO's layers; 0 for any other.
int64_t YoloClassesOf(const LayerParameter& layer) {
  if (ReadsBlock(layer.type(), "yolo_detection_output_param")) {
    return layer.yolo_detection_output_param().num_classes();
  }
  return ReadsBlock(layer.type(), "yolov3_detection_output_param")
             ? layer.yolov3_detection_output_param().num_classes()
             : 0;
}

Prediction PredictionOf(const Net<float>& net, const string& blob) {
  const LayerParameter& maker = MakerOf(net, blob);
  const Tensor value = net.tensor(blob);
  Prediction output = {blob, KindOf(maker, value), value};
  output.is_net_output =
      std::count(net.output_blobs().begin(), net.output_blobs().end(), &net.blob(blob)) > 0;
  output.classes = output.kind == Prediction::kScores
                       ? value.size(1)
                       : maker.detection_output_param().num_classes();
  if (const int64_t classes = YoloClassesOf(maker); classes > 0) {
    output.classes = classes + 1;
    output.has_no_class_0 = true;
  }
  if (output.kind == Prediction::kImages && output.is_net_output &&
      IsExportedDetections(net, value.shape())) {
    output.kind = Prediction::kDetections;
    output.classes = static_cast<int64_t>(net.class_names().size());
  }
  return output;
}

}  // namespace

Predictor::Predictor(NetParameter definition, const vector<string>& blobs, const InputFiles& inputs)
    : inputs_(inputs) {
  const SilencedBlobs silenced = SilencedIn(definition);
  net_ = std::make_unique<Net<float>>(std::move(definition));
  blobs_ = blobs.empty() ? DefaultBlobs(silenced, *net_) : blobs;
  first_random_ = net_->random();
  const bool for_images = !inputs.images().empty();
  if (blobs.empty() && for_images) {
    const vector<string> regions = ProposedRegions(*net_);
    blobs_.insert(blobs_.end(), regions.begin(), regions.end());
  }
  blobs_ = Distinct(blobs_);
  DOPPIO_REQUIRE(!blobs_.empty(), "the net has no outputs. Name some with --blobs.");
  decoder_ = blobs.empty() ? RegionDecoder::Find(*net_, blobs_) : std::nullopt;
  vector<string> kept = decoder_ ? decoder_->blobs() : vector<string>();
  kept.insert(kept.end(), blobs_.begin(), blobs_.end());
  net_->KeepOnly(Distinct(kept), Net<float>::kForwardOnly);
  checks::Check(checks::TestJob(*net_, 0), checks::kOtherCommand);
  LoadWeightsFor(blobs_, FLAGS_weights, net_.get());
  if (for_images && HasInt8Layers(*net_)) {
    RequireCalibratedFor(inputs.coding());
  }
  for (const auto& layer : net_->layers()) {
    layer->SaveState(&first_states_.emplace_back());
  }
}

PredictedBatch Predictor::Run(int64_t batch) {
  if (batch > 0) {
    Rewind();
  }
  const InputBatch given = inputs_.Feed(batch, net_.get());
  if (given.images.size() == 1) {
    At(given.images[0].file, [&] { net_->Forward(); });
  } else {
    net_->Forward();
  }
  PredictedBatch results = {{}, given.items, given.images};
  for (const string& blob : blobs_) {
    results.outputs.push_back(PredictionOf(*net_, blob));
  }
  if (decoder_) {
    decoder_->AddDetections(*net_, &results);
  }
  return results;
}

void Predictor::Rewind() {
  for (size_t i = 0; i < first_states_.size(); ++i) {
    if (first_states_[i].ByteSizeLong() > 0) {
      net_->layers()[i]->RestoreState(first_states_[i]);
    }
  }
  net_->set_random(*first_random_);
}

}  // namespace caffe
