#include "layers/activation/elementwise_layer.hpp"

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"

namespace caffe {

template <typename Dtype>
void ElementwiseLayer<Dtype>::Lower(Lowering& g) {
  g.set_top(0, graph::Map(function(), g.bottom(0)));
}

DOPPIO_INSTANTIATE(ElementwiseLayer);

}  // namespace caffe
