#include "layers/forks/backbones/shuffle_channel_layer.hpp"

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/indexing/shuffle_channels.hpp"

namespace caffe {

template <typename Dtype>
void ShuffleChannelLayer<Dtype>::Lower(Lowering& g) {
  const int64_t groups = this->layer_param_.shuffle_channel_param().group();
  g.set_top(0, graph::ShuffleChannels(g.exact_bottom(0), groups));
}

DOPPIO_LAYER(ShuffleChannel, kInPlace | kKeepsType, LayerKind::kPerItem);

}  // namespace caffe
