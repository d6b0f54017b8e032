#include "tools/predict/batching.hpp"

#include "framework/layer_kinds.hpp"
#include "framework/registry.hpp"

namespace caffe {
namespace {

// A class that replaces a built-in one may do anything.
bool KeepsItemsApart(const LayerParameter& layer, Phase phase) {
  LayerParameter in_phase = layer;
  in_phase.set_phase(phase);
  return LayerRegistry<float>::Has(layer.type(), kBuiltIn) && IsKind(in_phase, LayerKind::kPerItem);
}

bool RestatesBatch(const ReshapeParameter& reshape, int64_t batch) {
  return reshape.axis() == 0 && reshape.num_axes() != 0 && !reshape.shape().dim().empty() &&
         reshape.shape().dim(0) == batch;
}

}  // namespace

bool PrepareForBatches(int64_t declared_batch, NetParameter* net) {
  for (LayerParameter& layer : *net->mutable_layer()) {
    if (RestatesBatch(layer.reshape_param(), declared_batch)) {
      layer.mutable_reshape_param()->mutable_shape()->set_dim(0, 0);
    }
    if (!KeepsItemsApart(layer, layer.has_phase() ? layer.phase() : net->state().phase())) {
      return false;
    }
  }
  return true;
}

}  // namespace caffe
