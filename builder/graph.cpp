#include "builder/graph.hpp"

#include <set>

#include "base/check.hpp"
#include "base/device.hpp"
#include "base/text.hpp"
#include "builder/lowering.hpp"
#include "framework/definition/filter.hpp"
#include "io/arrays/npy.hpp"

namespace caffe::builder {
namespace {

template <typename Dtype>
void LoadWeight(const GivenWeight& given, Layer<Dtype>* layer) {
  const std::string& path = given.source.path;
  const std::string place =
      fmt::format("layer \"{}\" ({})", layer->layer_param().name(), layer->type());
  DOPPIO_REQUIRE(static_cast<size_t>(given.index) < layer->blobs().size(),
                 "{}: it was given weight blob {}, but has {}.", place, given.index,
                 Counted(layer->blobs().size(), "weight blob"));
  const Tensor values =
      path.empty() ? given.source.values : At(place, [&] { return ReadNpy(path); });
  Blob<Dtype>& weight = *layer->blobs()[given.index];
  DOPPIO_REQUIRE(values.shape().Trimmed() == weight.dims().Trimmed(),
                 "{}: {} is {}, but weight blob {} needs to be {}. Compare the layer's options and "
                 "its input with those that it was trained with.",
                 place, path.empty() ? "the tensor" : path, values.shape(), given.index,
                 weight.dims());
  weight.set_data(values.To(ElementTypeOf<Dtype>()).Reshape(weight.dims()));
}

// The layer that `net` made from `layer`, or null if it left that out.
template <typename Dtype>
Layer<Dtype>* MadeFrom(const LayerParameter& layer, const Net<Dtype>& net) {
  NetState state;
  state.set_phase(net.phase());
  return IsIncluded(layer, state) ? net.layer_by_name(layer.name()).get() : nullptr;
}

template <typename Dtype>
std::unique_ptr<Net<Dtype>> MakeNet(NetParameter definition, Phase phase,
                                    const std::vector<GivenWeight>& weights) {
  definition.mutable_state()->set_phase(phase);
  auto net = std::make_unique<Net<Dtype>>(definition);
  for (const GivenWeight& given : weights) {
    if (Layer<Dtype>* const layer = MadeFrom(definition.layer(given.layer), *net)) {
      LoadWeight(given, layer);
    }
  }
  return net;
}

// Stores the weights of those `pending` layers that `net` has, and strikes them off.
void StoreWeights(const Net<float>& net, std::set<int>* pending, NetParameter* definition) {
  for (int position = 0; position < definition->layer_size(); ++position) {
    LayerParameter& layer = *definition->mutable_layer(position);
    Layer<float>* const made = MadeFrom(layer, net);
    if (made != nullptr && pending->erase(position) > 0) {
      layer.clear_blobs();
      for (const auto& weight : made->blobs()) {
        weight->ToProto(layer.add_blobs());
      }
    }
  }
}

}  // namespace

Graph& Graph::operator<<(const Graph& more) {
  const std::vector<Node> added = more.nodes_;  // `more` may be this graph.
  nodes_.insert(nodes_.end(), added.begin(), added.end());
  return more.hinted_ && !hinted_ ? *this << Prefer(more.mode_) : *this;
}

Graph& Graph::operator<<(DeviceHint hint) {
  hinted_ = true;
  mode_ = hint.mode;
  return *this;
}

NetParameter Graph::Definition() const {
  NetParameter definition = Lower(*this).definition;
  definition.set_name(name_);
  return definition;
}

NetParameter Graph::ToProto() const {
  const Lowered lowered = Lower(*this);
  std::set<int> pending;
  for (const GivenWeight& given : lowered.weights) {
    pending.insert(given.layer);
  }
  NetParameter whole = Definition();
  for (const Phase phase : {TRAIN, TEST}) {
    if (!pending.empty()) {
      StoreWeights(*MakeNet<float>(lowered.definition, phase, lowered.weights), &pending, &whole);
    }
  }
  DOPPIO_REQUIRE(pending.empty(),
                 "layer \"{}\" was given weights, but is in the net of neither phase.",
                 whole.layer(*pending.begin()).name());
  return whole;
}

template <typename Dtype>
std::unique_ptr<Net<Dtype>> Graph::Build(Phase phase) const {
  Lowered lowered = Lower(*this);
  lowered.definition.set_name(name_);
  std::unique_ptr<Net<Dtype>> net = MakeNet<Dtype>(lowered.definition, phase, lowered.weights);
  if (hinted_) {
    const bool on_gpu = mode_ == Caffe::GPU && Caffe::CheckDevice(Caffe::device_id());
    net->set_device(on_gpu ? &Device::Open(Caffe::device_id()) : nullptr);
  }
  return net;
}

template std::unique_ptr<Net<float>> Graph::Build(Phase) const;
template std::unique_ptr<Net<double>> Graph::Build(Phase) const;

Graph operator<<(const Node& first, const Graph& more) { return Graph(first) << more; }

}  // namespace caffe::builder
