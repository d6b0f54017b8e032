#include "layers/loss/euclidean_loss_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/shape.hpp"
#include "layers/loss/normalization.hpp"

namespace caffe {

template <typename Dtype>
void EuclideanLossLayer<Dtype>::Lower(Lowering& g) {
  const Shape first = g.bottom(0).shape();
  const Shape second = g.bottom(1).shape();
  this->CheckBatchSizes(first, second);
  DOPPIO_REQUIRE(first.count(1) == second.count(1),
                 "its bottoms must have as many elements in an item, but they are {} and {}.",
                 first, second);
  const graph::Value error = g.bottom(0) - graph::Reshape(g.bottom(1), first);
  g.set_top(0, BatchMean(graph::Pow(error, 2), first[0], 0.5));
}

DOPPIO_LAYER(EuclideanLoss, 0, LayerKind::kLoss);

}  // namespace caffe
