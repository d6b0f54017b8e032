// From a definition to a net: upgrade, filter, split, wire, infer shapes, share, prune.
#include <algorithm>
#include <set>
#include <utility>

#include <boost/make_shared.hpp>
#include <glog/logging.h>

#include "base/arena.hpp"
#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/dataset.hpp"
#include "framework/definition/crop_offsets.hpp"
#include "framework/definition/describe.hpp"
#include "framework/definition/filter.hpp"
#include "framework/definition/splits.hpp"
#include "framework/definition/stand_ins.hpp"
#include "framework/graph_layer.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/net.hpp"
#include "framework/net/int8.hpp"
#include "framework/net/prior_rules.hpp"
#include "framework/net/sources.hpp"
#include "framework/net/support.hpp"
#include "framework/registry.hpp"
#include "framework/running/runner.hpp"
#include "io/prototxt.hpp"
#include "io/text/upgrade.hpp"
#include "io/weights/blob_proto.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe {
namespace {

// Gives each detection metric the batch size of the data layer that lists its objects.
NetParameter WithMetricBatchSizes(NetParameter net) {
  map<string, uint32_t> batch_sizes;
  for (LayerParameter& layer : *net.mutable_layer()) {
    if (IsKind(layer, LayerKind::kBoxSource) && layer.top_size() > 1) {
      batch_sizes[layer.top(1)] = layer.has_detection_data_param()
                                      ? layer.detection_data_param().batch_size()
                                      : layer.data_param().batch_size();
    } else if (IsKind(layer, LayerKind::kDetectionMetric) && layer.bottom_size() > 1 &&
               batch_sizes.count(layer.bottom(1)) > 0) {
      layer.mutable_detection_evaluate_param()->set_batch_size(batch_sizes[layer.bottom(1)]);
    }
  }
  return net;
}

// A layer keeps its definition, so it would hold an imported model's weights twice. This takes them
// out, by layer, and leaves an empty blob in the place of each, to show that the definition had it.
vector<vector<Tensor>> TakeOutImportedWeights(NetParameter* net) {
  vector<vector<Tensor>> weights;
  for (LayerParameter& layer : *net->mutable_layer()) {
    weights.emplace_back();
    if (!HasRegisteredNetFormat(layer.source_location().file())) {
      continue;
    }
    for (BlobProto& blob : *layer.mutable_blobs()) {
      weights.back().push_back(InLayer(layer, [&] { return TakeData(&blob); }));
      blob.mutable_shape()->add_dim(0);
    }
  }
  return weights;
}

template <typename Dtype>
void GiveWeights(vector<Tensor> weights, Layer<Dtype>* layer) {
  for (size_t i = 0; i < weights.size(); ++i) {
    Blob<Dtype>& blob = *layer->blobs().at(i);
    const bool is_whole = IsInteger(weights[i].type()) && weights[i].quantization() == nullptr;
    blob.Resize(weights[i].shape());
    blob.set_type(is_whole ? weights[i].type() : ElementTypeOf<Dtype>());
    blob.set_data(std::move(weights[i]));
  }
}

template <typename Dtype>
bool Learns(const Layer<Dtype>& layer, int weight) {
  return WeightUse{&layer.layer_param(), weight, {}}.spec().lr_mult() != 0;
}

template <typename Dtype>
LayerFacts FactsOf(Layer<Dtype>* layer, size_t bottoms, size_t tops) {
  const LayerParameter& param = layer->layer_param();
  LayerFacts facts;
  facts.propagate_down.assign(param.propagate_down().begin(), param.propagate_down().end());
  for (size_t i = 0; i < bottoms; ++i) {
    facts.allows_gradient.push_back(layer->AllowForceBackward(i));
  }
  for (size_t i = 0; i < tops; ++i) {
    facts.is_loss.push_back(layer->loss(i) != 0);
  }
  for (size_t i = 0; i < layer->blobs().size(); ++i) {
    facts.learns = facts.learns || Learns(*layer, i);
  }
  facts.built_in = LayerRegistry<Dtype>::Has(param.type(), kBuiltIn);
  facts.lowers = facts.built_in && dynamic_cast<Lowerable*>(layer) != nullptr;
  facts.view = facts.lowers && LayerRegistry<Dtype>::Has(param.type(), kView);
  facts.inserted = IsInsertedSplit(param);
  facts.data_dependent_shape = LayerRegistry<Dtype>::Has(param.type(), kDataDependentShape);
  return facts;
}

// A layer that sizes its weights by a bottom fails if that has no shape yet, and cannot know why.
template <typename Dtype>
void SetUpOnBlobs(Layer<Dtype>* layer, const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  try {
    layer->SetUp(bottom, top);
  } catch (const Error& error) {
    for (size_t i = 0; i < bottom.size(); ++i) {
      if (bottom[i]->shape_knowledge() == ShapeKnowledge::kNothing) {
        throw error.WithAdvice(fmt::format(
            "The shape of its bottom number {} depends on data, so there is none before a pass.",
            i + 1));
      }
    }
    throw;
  }
}

template <typename Dtype>
vector<string> ClassNamesOf(const Net<Dtype>& net, const NetParameter& definition) {
  for (const auto& layer : net.layers()) {
    const auto* const dataset = dynamic_cast<const ReadsDataset*>(layer.get());
    if (dataset != nullptr && !dataset->class_names().empty()) {
      return dataset->class_names();
    }
  }
  return {definition.class_name().begin(), definition.class_name().end()};
}

const char* WhyNoBfloat16(Backend backend) {
  if (backend == Backend::kReference) {
    return "the reference back end has no bfloat16";
  }
  return backend == Backend::kCpu ? "this processor has no bfloat16 instructions (AVX512_BF16)"
                                  : "this GPU is too old for bfloat16";
}

Context NewContext(ElementType type, Precision precision, Device* device) {
  Context context = Caffe::context(type, device);
  if (device == nullptr) {
    context.allocator = std::make_shared<Arena>();
  }
  context.bfloat16 = precision == BF16 && kernels::MultipliesBfloat16(context);
  context.tensor_float32 = precision == TF32;
  if (precision == TF32 && Device::Count() == 0) {
    LOG_FIRST_N(WARNING, 1) << "precision is TF32, which only GPUs have, so the net runs in "
                            << NameOf(type) << ".";
  }
  if (precision == BF16 && !context.bfloat16) {
    LOG_FIRST_N(WARNING, 1) << "precision is BF16, but " << WhyNoBfloat16(context.backend)
                            << ", so the net runs in " << NameOf(type) << ".";
  }
  return context;
}

}  // namespace

template <typename Dtype>
Net<Dtype>::Net(const NetParameter& param) {
  Build(param);
}

template <typename Dtype>
Net<Dtype>::Net(NetParameter&& param) {
  Build(std::move(param));
}

template <typename Dtype>
Net<Dtype>::Net(const string& param_file, Phase phase, int level, const vector<string>* stages) {
  NetParameter param = ReadNet(param_file);
  param.mutable_state()->set_phase(phase);
  param.mutable_state()->set_level(level);
  for (const string& stage : stages != nullptr ? *stages : vector<string>()) {
    param.mutable_state()->add_stage(stage);
  }
  Build(std::move(param));
}

template <typename Dtype>
void Net<Dtype>::Build(NetParameter param) {
  UpgradeNet(&param);
  param = WithBuiltInReplacements(FilterByState(std::move(param)));
  RequireNoProblems(UnsupportedParts<Dtype>(param));
  param = WithSplits(WithMetricBatchSizes(std::move(param)));
  name_ = param.name();
  phase_ = param.state().phase();
  debug_info_ = param.debug_info();
  precision_ = param.precision();
  const Context context = NewContext(ElementTypeOf<Dtype>(), precision_, Caffe::device());
  runtime_ = std::make_shared<Runtime>(Runtime{context, Caffe::random().Fork()});

  const vector<LayerWeights> int8_weights = Int8WeightsIn(param);
  DropUnusedInputQuantization(&param);
  vector<vector<Tensor>> imported_weights = TakeOutImportedWeights(&param);
  CreateLayers(param);
  CreateBlobs();
  for (int layer = 0; layer <= last_layer(); ++layer) {
    GiveWeights(std::move(imported_weights[layer]), parts_.layers[layer].get());
    InferPriorRule(layer, runtime_, &parts_);
    InLayer(parts_.definition(layer), [&] { SetUpLayer(layer); });
    const size_t weights = parts_.layers[layer]->blobs().size();
    for (size_t i = 0; i < weights; ++i) {
      parts_.layers[layer]->set_param_propagate_down(
          i, param.force_backward() || Learns(*parts_.layers[layer], i));
    }
  }
  MatchSourcesToLosses(*this);
  defines_fcn_crop_ = param.has_fcn_crop();
  if (param.fcn_crop()) {
    AlignCrops(/*must_align=*/true);
  }
  CollectWeights();
  class_names_ = ClassNamesOf(*this, param);
  preprocessing_.assign(param.preprocessing().begin(), param.preprocessing().end());
  force_backward_ = param.force_backward();
  runner_ = std::make_unique<Runner<Dtype>>(&parts_, fuses_);
  PlanBackward();
  if (!int8_weights.empty()) {
    LoadWeights(int8_weights, "the definition");
  }
}

template <typename Dtype>
void Net<Dtype>::Freeze(const vector<int>& layers) {
  std::set<const SyncedMemory*> frozen;
  for (const int layer : layers) {
    CheckRange(layer, layer);
    for (const auto& weight : parts_.layers[layer]->blobs()) {
      frozen.insert(weight->data().get());
    }
  }
  for (size_t i = 0; i < learnable_params_.size(); ++i) {
    if (frozen.count(learnable_params_[i]->data().get()) > 0) {
      sharing_.lr_mults[i] = 0;
    }
  }
  for (int id = 0; id <= last_layer() && !force_backward_; ++id) {
    Layer<Dtype>& layer = *parts_.layers[id];
    parts_.facts[id].learns = false;
    for (size_t i = 0; i < layer.blobs().size(); ++i) {
      const bool learns =
          layer.param_propagate_down(i) && frozen.count(layer.blobs()[i]->data().get()) == 0;
      layer.set_param_propagate_down(i, learns);
      parts_.facts[id].learns |= learns;
    }
  }
  PlanBackward();
  KeepAll();
}

template <typename Dtype>
void Net<Dtype>::CreateLayers(const NetParameter& param) {
  vector<int> least_tops;
  vector<bool> is_input;
  for (LayerParameter definition : param.layer()) {
    if (!definition.has_phase()) {
      definition.set_phase(phase_);
    }
    const shared_ptr<Layer<Dtype>> layer =
        InLayer(definition, [&] { return LayerRegistry<Dtype>::CreateLayer(definition); });
    Runner<Dtype>::Adopt(layer.get(), runtime_);
    least_tops.push_back(
        layer->AutoTopBlobs() ? std::max(layer->MinTopBlobs(), layer->ExactNumTopBlobs()) : 0);
    is_input.push_back(IsKind(definition, LayerKind::kInput));
    layer_ids_[definition.name()] = parts_.layers.size();
    layer_names_.push_back(definition.name());
    parts_.layers.push_back(layer);
  }
  parts_.wiring = Wire(param, least_tops, is_input);
}

template <typename Dtype>
void Net<Dtype>::CreateBlobs() {
  const Wiring& wiring = parts_.wiring;
  std::generate_n(std::back_inserter(parts_.blobs), wiring.blob_names.size(),
                  [] { return boost::make_shared<Blob<Dtype>>(); });
  const auto blobs_of = [&](const vector<int>& ids) {
    Blobs<Dtype> blobs;
    for (const int id : ids) {
      blobs.push_back(parts_.blobs[id].get());
    }
    return blobs;
  };
  for (int layer = 0; layer <= last_layer(); ++layer) {
    parts_.bottoms.push_back(blobs_of(wiring.bottoms[layer]));
    parts_.tops.push_back(blobs_of(wiring.tops[layer]));
  }
  inputs_ = blobs_of(wiring.inputs);
  outputs_ = blobs_of(wiring.outputs);
  blob_loss_weights_.resize(parts_.blobs.size());
}

template <typename Dtype>
void Net<Dtype>::SetUpLayer(int layer) {
  Layer<Dtype>& built = *parts_.layers[layer];
  const LayerParameter& param = built.layer_param();
  const Blobs<Dtype>& bottom = parts_.bottoms[layer];
  const Blobs<Dtype>& top = parts_.tops[layer];
  DOPPIO_REQUIRE(
      param.propagate_down().empty() || param.propagate_down_size() == param.bottom_size(),
      "it has {} and {}. Give one for each bottom, or none.",
      Counted(param.propagate_down_size(), "propagate_down"), Counted(bottom.size(), "bottom"));
  vector<Shape> inputs;
  vector<ElementType> types;
  for (const Blob<Dtype>* blob : bottom) {
    inputs.push_back(blob->dims());
    types.push_back(blob->type());
  }
  SetUpOnBlobs(&built, bottom, top);
  const bool keeps_type = LayerRegistry<Dtype>::Has(param.type(), kKeepsType);
  const auto made_type = [&](int i) {
    return keeps_type ? bottom[i]->type() : ElementTypeOf<Dtype>();
  };
  for (size_t i = 0; i < bottom.size(); ++i) {
    DOPPIO_REQUIRE(
        !parts_.wiring.InPlace(layer, bottom_ids(layer)[i]) || bottom[i]->dims() == inputs[i],
        "it cannot run in place, as it turns {} into {}. Give its top a new name.", inputs[i],
        bottom[i]->dims());
    DOPPIO_REQUIRE(!parts_.wiring.InPlace(layer, bottom_ids(layer)[i]) || types[i] == made_type(i),
                   "it cannot run in place, as it turns {} into {}. Give its top a new name.",
                   NameOf(types[i]), NameOf(made_type(i)));
  }
  DOPPIO_REQUIRE(static_cast<size_t>(param.param_size()) <= built.blobs().size(),
                 "it has {} `param` entries, but only {}.", param.param_size(),
                 Counted(built.blobs().size(), "weight blob"));
  for (size_t i = 0; i < top.size(); ++i) {
    blob_loss_weights_[top_ids(layer)[i]] = built.loss(i);
  }
  parts_.facts.push_back(FactsOf(&built, bottom.size(), top.size()));
  for (size_t i = 0; i < top.size() && !parts_.facts.back().lowers; ++i) {
    top[i]->set_shape_knowledge(std::min(top[i]->shape_knowledge(), ShapeKnowledge::kShape));
  }
}

// An offset changes no shape, so the blobs stay as they are.
template <typename Dtype>
void Net<Dtype>::AlignCrops(bool must_align) {
  vector<const LayerParameter*> definitions;
  for (const auto& layer : parts_.layers) {
    definitions.push_back(&layer->layer_param());
  }
  for (const auto& crop : FcnCropOffsets(definitions)) {
    const int id = crop.first;
    LayerParameter definition = *definitions[id];
    InLayer(definition, [&] {
      DOPPIO_REQUIRE(crop.second || !must_align,
                     "fcn_crop finds no whole offset at which its bottoms line up. Give it a "
                     "crop_param with the offset that the model needs.");
      if (crop.second) {
        *definition.mutable_crop_param() = *crop.second;
        const shared_ptr<Layer<Dtype>> layer = LayerRegistry<Dtype>::CreateLayer(definition);
        Runner<Dtype>::Adopt(layer.get(), runtime_);
        layer->SetUp(parts_.bottoms[id], parts_.tops[id]);
        parts_.layers[id] = layer;
        weights_need_fcn_crop_ = !defines_fcn_crop_;
      }
    });
  }
  if (runner_ != nullptr) {
    runner_->NoteNewLayers();
  }
}

template <typename Dtype>
void Net<Dtype>::CollectWeights() {
  vector<WeightUse> uses;
  for (const auto& layer : parts_.layers) {
    for (size_t i = 0; i < layer->blobs().size(); ++i) {
      params_.push_back(layer->blobs()[i]);
      uses.push_back({&layer->layer_param(), static_cast<int>(i), params_.back()->dims()});
    }
  }
  sharing_ = ShareByName(uses);
  for (size_t i = 0; i < params_.size(); ++i) {
    if (sharing_.owners[i] < 0) {
      learnable_params_.push_back(params_[i].get());
    }
  }
  ShareWeights();
}

template <typename Dtype>
void Net<Dtype>::PlanBackward() {
  backward_ = PruneBackward(parts_.wiring, parts_.facts, force_backward_);
  const bool has_loss = std::any_of(blob_loss_weights_.begin(), blob_loss_weights_.end(),
                                    [](Dtype weight) { return weight != 0; });
  if (has_loss || force_backward_) {
    runner_->set_backward(backward_, /*on_request=*/false);
  } else {
    runner_->set_backward(BackwardFromOutputs(parts_.wiring, parts_.facts), /*on_request=*/true);
  }
}

template <typename Dtype>
void Net<Dtype>::set_device(Device* device) {
  placement_ = Caffe::placement();
  if (device != context().device()) {
    runtime_->context = NewContext(ElementTypeOf<Dtype>(), precision_, device);
  }
}

template <typename Dtype>
void Net<Dtype>::KeepOnly(const vector<string>& blob_names, Passes passes) {
  vector<int> kept;
  kept.reserve(blob_names.size());
  for (const string& name : blob_names) {
    kept.push_back(BlobId(name));
  }
  runner_->KeepOnly(kept, /*forward_only=*/passes == kForwardOnly);
}

template <typename Dtype>
void Net<Dtype>::KeepOnlyOutputs(Passes passes) {
  vector<string> names;
  for (const int id : parts_.wiring.outputs) {
    names.push_back(blob_names()[id]);
  }
  KeepOnly(names, passes);
}

template <typename Dtype>
void Net<Dtype>::KeepAll() {
  runner_->KeepAll();
}

}  // namespace caffe
