#include "layers/normalization/softmax_layer.hpp"

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/sequence/softmax.hpp"

namespace caffe {

template <typename Dtype>
void SoftmaxLayer<Dtype>::Lower(Lowering& g) {
  g.set_top(0, graph::Softmax(g.bottom(0), this->layer_param_.softmax_param().axis()));
}

DOPPIO_LAYER(Softmax, kInPlace | kTuned, LayerKind::kGivesProbabilities);
DOPPIO_KIND_IF(Softmax, kPerItem, layer.softmax_param().axis() > 0);

}  // namespace caffe
