#include "layers/forks/darknet/mish_layer.hpp"

#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
kernels::Elementwise MishLayer<Dtype>::function() const {
  return kernels::Elementwise(kernels::Elementwise::kMish);
}

DOPPIO_LAYER(Mish, kInPlace | kTuned, LayerKind::kPerItem);

}  // namespace caffe
