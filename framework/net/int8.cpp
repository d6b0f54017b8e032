// Which layers of a net run in int8, and which simulate it.
#include "framework/net/int8.hpp"

#include <algorithm>

#include "framework/definition/describe.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/packed_weights.hpp"
#include "framework/running/runner.hpp"
#include "io/weights/blob_proto.hpp"

namespace caffe {

template <typename Dtype>
bool HasInt8Layers(const Net<Dtype>& net) {
  return std::any_of(net.layers().begin(), net.layers().end(), [](const auto& layer) {
    return layer->layer_param().has_input_quantization() ||
           (!layer->blobs().empty() && PackedWeightsOf(layer->blobs()[0]->data().get()) != nullptr);
  });
}

template bool HasInt8Layers(const Net<float>&);
template bool HasInt8Layers(const Net<double>&);

vector<LayerWeights> Int8WeightsIn(const NetParameter& net) {
  vector<LayerWeights> layers;
  for (const LayerParameter& layer : net.layer()) {
    if (layer.has_input_quantization() && !layer.blobs().empty() &&
        layer.blobs(0).has_quantization()) {
      layers.push_back(
          {layer.name(), layer.type(), {}, {}, QuantizationOf(layer.input_quantization())});
      for (const BlobProto& blob : layer.blobs()) {
        layers.back().blobs.push_back(InLayer(layer, [&] { return DataOf(blob); }));
      }
    }
  }
  return layers;
}

void DropUnusedInputQuantization(NetParameter* net) {
  for (LayerParameter& layer : *net->mutable_layer()) {
    if (net->precision() != INT8 || !IsKind(layer, LayerKind::kQuantizable)) {
      layer.clear_input_quantization();
    }
  }
}

template <typename Dtype>
void Net<Dtype>::set_input_quantization(int layer, const Quantization& rounding) {
  CheckRange(layer, layer);
  const LayerParameter& definition = parts_.definition(layer);
  if (precision_ == INT8 && IsKind(definition, LayerKind::kQuantizable) &&
      !(QuantizationOf(definition.input_quantization()) == rounding)) {
    parts_.layers[layer]->set_input_quantization(rounding);
    runner_->NoteNewLayers();
  }
}

// Weights that are int8 already need no simulation, unless they are to train.
template <typename Dtype>
void Net<Dtype>::TakeInputQuantization(int layer, const LayerWeights& source) {
  if (!source.input_quantization.scales.empty()) {
    const Blob<Dtype>& weights = *parts_.layers[layer]->blobs()[0];
    const bool runs_in_int8 =
        phase_ == TEST && PackedInputRounding(weights.data().get(), weights.dims()).narrows();
    set_input_quantization(layer, runs_in_int8 ? Quantization{} : source.input_quantization);
  }
}

}  // namespace caffe
