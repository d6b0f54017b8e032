#include "layers/forks/face/flip_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/scattering/views.hpp"

namespace caffe {

template <typename Dtype>
void FlipLayer<Dtype>::Lower(Lowering& g) {
  const FlipParameter& options = this->layer_param_.flip_param();
  graph::Value x = g.exact_bottom(0);
  DOPPIO_REQUIRE(x.rank() == 4, "its bottom must be N x C x H x W, not {}.", x.shape());
  x = options.flip_height() ? graph::Reversed(x, 2) : x;
  g.set_top(0, options.flip_width() ? graph::Reversed(x, 3) : x);
}

DOPPIO_LAYER(Flip, kKeepsType, LayerKind::kSelection, LayerKind::kPerItem);

}  // namespace caffe
