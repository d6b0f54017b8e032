#include "layers/forks/text/reverse_layer.hpp"

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/scattering/views.hpp"

namespace caffe {

template <typename Dtype>
void ReverseLayer<Dtype>::Lower(Lowering& g) {
  const graph::Value x = g.exact_bottom(0);
  g.set_top(0, graph::Reversed(x, x.shape().Axis(this->layer_param_.reverse_param().axis())));
}

DOPPIO_LAYER(Reverse, kKeepsType, LayerKind::kSelection);
DOPPIO_KIND_IF(Reverse, kPerItem, layer.reverse_param().axis() > 0);

}  // namespace caffe
