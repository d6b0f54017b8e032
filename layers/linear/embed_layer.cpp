#include "layers/linear/embed_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/indexing/gather.hpp"

namespace caffe {

template <typename Dtype>
void EmbedLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  DOPPIO_REQUIRE(options().input_dim() >= 1 && options().num_output() >= 1,
                 "input_dim is {} and num_output is {}, but both must be at least 1.",
                 options().input_dim(), options().num_output());
  vector<WeightSpec> weights = {
      {{options().input_dim(), options().num_output()}, options().weight_filler()}};
  if (options().bias_term()) {
    weights.push_back({{options().num_output()}, options().bias_filler()});
  }
  this->DeclareWeights(weights);
}

template <typename Dtype>
void EmbedLayer<Dtype>::Lower(Lowering& g) {
  const graph::Value vectors = graph::Gather(g.weight(0), g.exact_bottom(0));
  g.set_top(0, options().bias_term() ? vectors + g.weight(1) : vectors);
}

DOPPIO_LAYER(Embed, 0);

}  // namespace caffe
