// Loading, sharing and saving a net's weights.
#include <deque>
#include <filesystem>
#include <set>
#include <type_traits>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/definition/describe.hpp"
#include "framework/net.hpp"
#include "framework/net/fork_weights.hpp"
#include "framework/net/load_report.hpp"
#include "framework/net/weight_files.hpp"
#include "framework/packed_weights.hpp"
#include "framework/running/runner.hpp"
#include "io/prototxt.hpp"
#include "io/weights/blob_proto.hpp"
#include "io/weights/writer.hpp"
#include "kernels/convolution.hpp"

namespace caffe {
namespace {

// For each layer, the source with its name, or -1. Layers without weights take no part, and where
// several have one name, they pair up in order.
template <typename Dtype>
vector<int> MatchByName(const Net<Dtype>& net, const vector<LayerWeights>& sources) {
  map<string, std::deque<int>> waiting;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!sources[i].blobs.empty()) {
      waiting[sources[i].name].push_back(i);
    }
  }
  vector<int> matches(net.layers().size(), -1);
  for (size_t layer = 0; layer < matches.size(); ++layer) {
    std::deque<int>& named = waiting[net.layer_names()[layer]];
    if (!named.empty() && !net.layers()[layer]->blobs().empty()) {
      matches[layer] = named.front();
      named.pop_front();
    }
  }
  return matches;
}

// The Scale that reads the BatchNorm `layer` and so completes it, or -1.
template <typename Dtype>
int ScaleAfter(const Net<Dtype>& net, size_t layer) {
  const auto is = [&](size_t index, const char* type, size_t blobs) {
    return index < net.layers().size() && net.layers()[index]->layer_param().type() == type &&
           net.layers()[index]->blobs().size() == blobs;
  };
  for (size_t next = layer + 1; is(layer, "BatchNorm", 3) && next < net.layers().size(); ++next) {
    if (net.bottom_ids(next) == net.top_ids(layer)) {
      return is(next, "Scale", 2) ? static_cast<int>(next) : -1;
    }
  }
  return -1;
}

// PyTorch and NVCaffe keep a BatchNorm's factor and bias with its statistics. This hands them to
// the net's Scale layer, if the sources have nothing else for that.
template <typename Dtype>
vector<LayerWeights> WithScalesApart(const Net<Dtype>& net, vector<LayerWeights> sources) {
  const vector<int> matches = MatchByName(net, sources);
  for (size_t layer = 0; layer < matches.size(); ++layer) {
    const int scale = ScaleAfter(net, layer);
    if (scale < 0 || matches[scale] >= 0 || matches[layer] < 0 ||
        sources[matches[layer]].blobs.size() != 5) {
      continue;
    }
    const vector<Tensor> all = sources[matches[layer]].blobs;
    sources[matches[layer]].blobs = {all[0], all[1], Tensor::Full({1}, ElementType::kFloat32, 1)};
    sources.push_back({net.layer_names()[scale], "Scale", {all[3], all[4]}, {}});
  }
  return sources;
}

// A source may leave out weights that another layer owns.
template <typename Dtype>
void CheckFit(const Net<Dtype>& net, int layer, const LayerWeights& source,
              const string& source_name) {
  const auto& weights = net.layers()[layer]->blobs();
  const LayerParameter& param = net.layers()[layer]->layer_param();
  DOPPIO_REQUIRE(param.type() != "BatchNorm" || source.blobs.size() != 5 || weights.size() == 5,
                 "{} has five weight blobs for it, as NVCaffe stores them. Add `scale_bias: true` "
                 "to its batch_norm_param, or follow it with a Scale that has a bias_term.",
                 source_name);
  DOPPIO_REQUIRE(param.type() != "BatchNorm" || source.blobs.size() != 3 || weights.size() == 3,
                 "{} has three weight blobs for it, as Caffe stores them, and after them no Scale "
                 "that could give its factor and bias. Leave out scale_bias and its fillers.",
                 source_name);
  for (size_t i = 0; i < std::max(weights.size(), source.blobs.size()); ++i) {
    const bool stored = i < source.blobs.size() && source.blobs[i].defined();
    const bool named = !WeightUse{&param, static_cast<int>(i), {}}.spec().name().empty();
    DOPPIO_REQUIRE(i < weights.size() && (stored || named),
                   "{} has {} for it, but the layer has {}. Compare options such as bias_term.",
                   source_name, Counted(source.blobs.size(), "weight blob"), weights.size());
    if (stored && source.blobs[i].shape().Trimmed() != weights[i]->dims().Trimmed()) {
      const string input = param.bottom().empty()
                               ? ""
                               : fmt::format(" Its input \"{}\" is {}.", param.bottom(0),
                                             net.bottom_vecs()[layer][0]->dims());
      Fail(
          "weights in {} are {}, but the layer needs {}.{} Use the sizes that the model was "
          "trained with, or rename the layer to train it afresh.",
          source_name, source.blobs[i].shape(), weights[i]->dims(), input);
    }
  }
}

// Quantisers store narrow integers, which mean nothing without their scales. int64 is only how
// NumPy stores whole numbers.
template <typename Dtype>
void RequireScales(const vector<shared_ptr<Blob<Dtype>>>& weights, const LayerWeights& source,
                   const string& source_name) {
  static const std::set<ElementType> kNarrow = {ElementType::kInt8,  ElementType::kUint8,
                                                ElementType::kInt16, ElementType::kUint16,
                                                ElementType::kInt32, ElementType::kUint32};
  for (size_t i = 0; i < source.blobs.size(); ++i) {
    const Tensor& blob = source.blobs[i];
    DOPPIO_REQUIRE(kNarrow.count(blob.type()) == 0 || blob.quantization() != nullptr ||
                       IsInteger(weights[i]->type()),
                   "its weights in {} are {}, with no scales that say what they stand for. Save "
                   "them as float32. To run in int8, give those to `doppio quantize`.",
                   source_name, NameOf(blob.type()));
  }
}

// Null unless the layer is to run in int8, which only a net of float does.
template <typename Dtype>
std::shared_ptr<const kernels::PreparedWeights> QuantizedWeightsOf(const Layer<Dtype>& reader,
                                                                   const LayerWeights& source) {
  if (!std::is_same_v<Dtype, float> || source.input_quantization.scales.empty() ||
      source.blobs[0].quantization() == nullptr) {
    return nullptr;
  }
  const LayerParameter& layer = reader.layer_param();
  const auto prepared = [&](const Tensor& filters) {
    return kernels::PrepareIntegers(reader.context(), {filters, source.input_quantization},
                                    layer.convolution_param().group());
  };
  if (!layer.inner_product_param().transpose()) {
    return prepared(source.blobs[0]);
  }
  // A layer that shares the weights may read them the other way round.
  if (!WeightUse{&layer, 0, {}}.spec().name().empty()) {
    return nullptr;
  }
  return std::make_shared<kernels::TransposedWeights>(prepared(source.blobs[0].Transposed()));
}

template <typename Dtype>
std::set<const SyncedMemory*> WeightsInDefinition(const Net<Dtype>& net) {
  std::set<const SyncedMemory*> weights;
  for (const auto& layer : net.layers()) {
    for (const auto& blob : layer->blobs()) {
      if (!layer->layer_param().blobs().empty()) {
        weights.insert(blob->data().get());
      }
    }
  }
  return weights;
}

// Fills in what a net does not say itself, so that weights that are loaded and saved again still
// say how they are used. A net that trains may learn from other data, and a fresh layer may be for
// other classes.
void AdoptMetadata(const NetParameter& stored, Phase phase, const LoadReport& report,
                   vector<string>* class_names, vector<Preprocessing>* preprocessing) {
  if (phase == TRAIN || report.loaded.empty()) {
    return;
  }
  if (class_names->empty() && report.fresh.empty()) {
    class_names->assign(stored.class_name().begin(), stored.class_name().end());
  }
  if (preprocessing->empty()) {
    preprocessing->assign(stored.preprocessing().begin(), stored.preprocessing().end());
  }
}

}  // namespace

template <typename Dtype>
LoadReport Net<Dtype>::LoadWeights(vector<LayerWeights> weights, const string& source_name,
                                   const vector<string>& files) {
  FitNormalizeFactors(*this, source_name, &weights);
  JoinScalesToBatchNorms(*this, &weights);
  vector<LayerWeights> sources = WithScalesApart(*this, std::move(weights));
  const vector<int> matches = MatchByName(*this, sources);
  vector<std::shared_ptr<const kernels::PreparedWeights>> quantized(matches.size());
  for (int layer = 0; layer <= last_layer(); ++layer) {
    if (matches[layer] >= 0) {
      InLayer(parts_.definition(layer), [&] {
        CheckFit(*this, layer, sources[matches[layer]], source_name);
        RequireScales(parts_.layers[layer]->blobs(), sources[matches[layer]], source_name);
        quantized[layer] = At(source_name, [&] {
          return QuantizedWeightsOf(*parts_.layers[layer], sources[matches[layer]]);
        });
      });
    }
    if (quantized[layer] != nullptr) {
      sources[matches[layer]].blobs[0] = Tensor();  // So that the weights are not held twice.
    }
  }
  NoteOrigin(files, !sources.empty() && sources[0].fcn_crop);
  LoadReport report;
  std::set<const SyncedMemory*> written;
  for (int layer = 0; layer <= last_layer(); ++layer) {
    for (size_t i = 0; matches[layer] >= 0 && i < sources[matches[layer]].blobs.size(); ++i) {
      const Tensor& stored = sources[matches[layer]].blobs[i];
      Blob<Dtype>& weight = *parts_.layers[layer]->blobs()[i];
      if (i == 0 && quantized[layer] != nullptr) {
        SetPacked(quantized[layer], weight.data().get());
      } else if (stored.defined()) {
        weight.set_data(stored.To(weight.type()).Reshape(weight.dims()));
      } else {
        continue;
      }
      written.insert(weight.data().get());
    }
    if (matches[layer] >= 0) {
      TakeInputQuantization(layer, sources[matches[layer]]);
    }
  }
  const std::set<const SyncedMemory*> defined = WeightsInDefinition(*this);
  for (int layer = 0; layer <= last_layer(); ++layer) {
    const auto& blobs = parts_.layers[layer]->blobs();
    const bool loaded = std::all_of(blobs.begin(), blobs.end(), [&](const auto& blob) {
      return written.count(blob->data().get()) > 0;
    });
    const bool in_definition = std::all_of(blobs.begin(), blobs.end(), [&](const auto& blob) {
      return defined.count(blob->data().get()) + written.count(blob->data().get()) > 0;
    });
    if (!blobs.empty() && (loaded || !in_definition)) {
      (loaded ? report.loaded : report.fresh).push_back(layer_names_[layer]);
    }
  }
  const std::set<int> used(matches.begin(), matches.end());
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!sources[i].blobs.empty() && used.count(i) == 0) {
      report.unused.push_back(sources[i].name);
    }
  }
  return report;
}

template <typename Dtype>
void Net<Dtype>::NoteOrigin(const vector<string>& files, bool fcn_crop) {
  if (fcn_crop && !defines_fcn_crop_) {
    AlignCrops(/*must_align=*/false);
  }
  for (const string& file : files) {
    const string path = std::filesystem::absolute(file);
    if (std::count(weight_files_.begin(), weight_files_.end(), path) == 0) {
      weight_files_.push_back(path);
    }
  }
}

template <typename Dtype>
LoadReport Net<Dtype>::CopyTrainedLayersFrom(const string& trained_filename) {
  const vector<string> files = SplitWeightFiles(trained_filename);
  DOPPIO_REQUIRE(!files.empty(), "the path of the weights is empty.");
  LoadReport report = LoadWeightFiles<Dtype>(files, {this});
  for (auto file = files.rbegin(); file != files.rend(); ++file) {  // The last wins.
    AdoptMetadata(HasRegisteredNetFormat(*file) ? ReadNet(*file) : ReadMetadata(*file), phase(),
                  report, &class_names_, &preprocessing_);
  }
  LogLoadReport(report, trained_filename);
  return report;
}

template <typename Dtype>
LoadReport Net<Dtype>::CopyTrainedLayersFrom(const NetParameter& param) {
  const string source = "the trained net";
  LoadReport report = LoadWeights(WeightsOf(param), source);
  AdoptMetadata(param, phase(), report, &class_names_, &preprocessing_);
  LogLoadReport(report, source);
  return report;
}

template <typename Dtype>
void Net<Dtype>::ShareTrainedLayersWith(const Net* other) {
  // Only the shapes are compared, so no weight is read, or filled.
  vector<LayerWeights> outlines(other->layers().size());
  for (size_t i = 0; i < outlines.size(); ++i) {
    outlines[i].name = other->layer_names_[i];
    for (const auto& blob : other->layers()[i]->blobs()) {
      outlines[i].blobs.push_back(Tensor::Borrow(nullptr, blob->dims(), ElementTypeOf<Dtype>()));
    }
  }
  const vector<int> matches = MatchByName(*this, outlines);
  for (int layer = 0; layer <= last_layer(); ++layer) {
    if (matches[layer] < 0) {
      continue;
    }
    const string source = fmt::format("the {} net", Phase_Name(other->phase()));
    InLayer(parts_.definition(layer),
            [&] { CheckFit(*this, layer, outlines[matches[layer]], source); });
    const auto& theirs = other->layers()[matches[layer]]->blobs();
    for (size_t i = 0; i < theirs.size(); ++i) {
      parts_.layers[layer]->blobs()[i]->ShareData(*theirs[i]);
    }
    set_input_quantization(
        layer, QuantizationOf(other->parts_.definition(matches[layer]).input_quantization()));
  }
  NoteOrigin(other->weight_files_, other->weights_need_fcn_crop_);
}

template <typename Dtype>
NetParameter Net<Dtype>::metadata() const {
  NetParameter metadata;
  metadata.mutable_class_name()->Add(class_names_.begin(), class_names_.end());
  metadata.mutable_preprocessing()->Add(preprocessing_.begin(), preprocessing_.end());
  return metadata;
}

template <typename Dtype>
void Net<Dtype>::ToProto(NetParameter* param, bool write_diff) const {
  *param = metadata();
  param->set_name(name_);
  if (weights_need_fcn_crop_) {
    param->set_fcn_crop(true);
  }
  for (const auto& layer : parts_.layers) {
    layer->ToProto(param->add_layer(), write_diff);
  }
}

template <typename Dtype>
void Net<Dtype>::ToHDF5(const string& filename, bool write_diff) const {
  if (WeightsFormatOf(filename, WeightsFormat::kHdf5) == WeightsFormat::kHdf5) {
    WriteHdf5Weights(filename, OwnedWeights(write_diff), metadata());
    return;
  }
  NetParameter stored;
  ToProto(&stored, write_diff);
  WriteWeights(stored, filename);
}

template <typename Dtype>
vector<LayerWeights> Net<Dtype>::OwnedWeights(bool with_diffs) const {
  const ElementType type = ElementTypeOf<Dtype>();
  vector<LayerWeights> layers;
  auto owner = sharing_.owners.begin();
  for (const auto& layer : parts_.layers) {
    LayerWeights& stored = layers.emplace_back();
    stored.name = layer->layer_param().name();
    stored.fcn_crop = weights_need_fcn_crop_;
    for (const auto& blob : layer->blobs()) {
      const Shape& shape = blob->dims();
      if (*owner++ >= 0) {
        stored.blobs.emplace_back();
      } else if (blob->type() != type) {
        stored.blobs.push_back(blob->tensor().Clone());
      } else {
        stored.blobs.push_back(blob->data()->Snapshot(shape, type).To(type));
      }
      if (with_diffs) {
        stored.diffs.push_back(blob->diff()->Snapshot(shape, type).To(type));
      }
    }
  }
  return layers;
}

template <typename Dtype>
void Net<Dtype>::ShareWeights() {
  for (size_t i = 0; i < params_.size(); ++i) {
    if (sharing_.owners[i] >= 0) {
      params_[i]->ShareData(*params_[sharing_.owners[i]]);
      params_[i]->ShareDiff(*params_[sharing_.owners[i]]);
    }
  }
}

template <typename Dtype>
void Net<Dtype>::ClearParamDiffs() {
  for (Blob<Dtype>* weight : learnable_params_) {
    weight->diff()->Clear();
  }
}

template <typename Dtype>
void Net<Dtype>::Update() {
  for (Blob<Dtype>* weight : learnable_params_) {
    if (!IsInteger(weight->type())) {
      weight->Update();
    }
  }
}

}  // namespace caffe
