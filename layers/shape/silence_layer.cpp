#include "layers/shape/silence_layer.hpp"

#include "framework/registry.hpp"

namespace caffe {

DOPPIO_LAYER(Silence, 0, LayerKind::kDiscard, LayerKind::kPerItem);

}  // namespace caffe
