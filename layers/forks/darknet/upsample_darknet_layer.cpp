#include "layers/forks/darknet/upsample_darknet_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/vision/resampling.hpp"

namespace caffe {

template <typename Dtype>
void UpsampleDarknetLayer<Dtype>::Lower(Lowering& g) {
  const int64_t stride = this->layer_param_.upsample_darknet_param().stride();
  const Shape input = g.bottom(0).shape();
  DOPPIO_REQUIRE(stride >= 1, "stride is {}, but must be at least 1.", stride);
  DOPPIO_REQUIRE(input.rank() == 4 && input.count(2) > 0,
                 "its bottom is {}, but must be N x C x H x W.", input);
  g.set_top(0, graph::Resize(g.bottom(0), {input[2] * stride, input[3] * stride},
                             kernels::Interpolation::kNearest));
}

DOPPIO_LAYER(UpsampleDarknet, kTuned, LayerKind::kPerItem);

}  // namespace caffe
