#include "layers/activation/prelu_layer.hpp"

#include "base/check.hpp"
#include "framework/filler.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/vision/prelu.hpp"

namespace caffe {
namespace {

int64_t PreluChannels(const Shape& input) {
  DOPPIO_REQUIRE(input.rank() >= 2, "its bottom must have a batch and channels, but is {}.", input);
  return input[1];
}

}  // namespace

template <typename Dtype>
void PReLULayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Shape channels = {PreluChannels(bottom[0]->dims())};
  this->DeclareWeights({{options().channel_shared() ? Shape() : channels,
                         options().has_filler() ? options().filler() : ConstantFill(0.25)}});
}

template <typename Dtype>
void PReLULayer<Dtype>::Lower(Lowering& g) {
  const graph::Value x = g.bottom(0);
  const graph::Value slopes = g.weight(0);
  const int64_t channels = PreluChannels(x.shape());
  DOPPIO_REQUIRE(channels == slopes.count() || options().channel_shared(),
                 "it has slopes for {} channels, but its bottom is {}.", slopes.count(), x.shape());
  g.set_top(0, graph::PRelu(x, graph::Expand(slopes, {channels})));
}

DOPPIO_LAYER(PReLU, kInPlace | kTuned, LayerKind::kPerItem);

}  // namespace caffe
