#include "layers/shape/batch_reindex_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/indexing/gather.hpp"

namespace caffe {

template <typename Dtype>
void BatchReindexLayer<Dtype>::Lower(Lowering& g) {
  const graph::Value x = g.exact_bottom(0);
  const graph::Value indices = g.exact_bottom(1);
  DOPPIO_REQUIRE(x.rank() >= 1 && indices.rank() == 1,
                 "it takes a batch, and indices on one axis, not {} and {}.", x.shape(),
                 indices.shape());
  g.set_top(0, graph::Gather(x, indices));
}

DOPPIO_LAYER(BatchReindex, kKeepsType);

}  // namespace caffe
