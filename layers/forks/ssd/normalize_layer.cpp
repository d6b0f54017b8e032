#include "layers/forks/ssd/normalize_layer.hpp"

#include "base/check.hpp"
#include "framework/filler.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/vision/l2_norm.hpp"
#include "kernels/epilogue.hpp"

namespace caffe {

template <typename Dtype>
void NormalizeLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  DOPPIO_REQUIRE(options().eps() >= 0, "eps is {}, but must not be negative.", options().eps());
  const int64_t channels = bottom[0]->shape(1);
  this->DeclareWeights(
      {{options().channel_shared() ? Shape() : Shape{channels},
        options().has_scale_filler() ? options().scale_filler() : ConstantFill(1)}});
}

template <typename Dtype>
void NormalizeLayer<Dtype>::Lower(Lowering& g) {
  const graph::Value x = g.bottom(0);
  const graph::Value weights = g.weight(0);
  const int64_t channels = x.size(1);
  DOPPIO_REQUIRE(options().channel_shared() || channels == weights.count(),
                 "its bottom is {}, but its weights are for {} channels.", x.shape(),
                 weights.count());
  const graph::Value factors = graph::Reshape(
      weights, options().channel_shared() ? Shape() : kernels::PerChannel(x.shape()));
  g.set_top(0, graph::L2Normalization(x, factors, options().across_spatial(), options().eps()));
}

DOPPIO_LAYER(Normalize, kInPlace | kTuned, LayerKind::kPerItem);
DOPPIO_READS_BLOCKS(Normalize, "norm_param");

}  // namespace caffe
