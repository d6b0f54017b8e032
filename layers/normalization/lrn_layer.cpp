#include "layers/normalization/lrn_layer.hpp"

#include <climits>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/vision/lrn.hpp"

namespace caffe {

template <typename Dtype>
void LRNLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const LRNParameter& param = this->layer_param_.lrn_param();
  DOPPIO_REQUIRE(param.local_size() % 2 == 1, "local_size is {}, but must be odd.",
                 param.local_size());
  DOPPIO_REQUIRE(param.local_size() <= INT_MAX, "local_size is {}, but may be at most {}.",
                 param.local_size(), INT_MAX);
  window_ = {param.local_size(), param.alpha(), param.beta(), param.k()};
}

template <typename Dtype>
void LRNLayer<Dtype>::Lower(Lowering& g) {
  const graph::Value x = g.bottom(0);
  DOPPIO_REQUIRE(x.rank() == 4, "its bottom must be images, N x C x H x W, not {}.", x.shape());
  g.set_top(0, across_channels() ? graph::Lrn(x, window_) : graph::LrnWithinChannel(x, window_));
}

DOPPIO_LAYER(LRN, kInPlace | kTuned, LayerKind::kPerItem);

}  // namespace caffe
