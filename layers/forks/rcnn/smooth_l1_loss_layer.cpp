#include "layers/forks/rcnn/smooth_l1_loss_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/detection/box_losses.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/shape.hpp"
#include "layers/loss/normalization.hpp"

namespace caffe {

template <typename Dtype>
void SmoothL1LossLayer<Dtype>::Lower(Lowering& g) {
  const Shape shape = g.bottom(0).shape();
  this->CheckBatchSizes(shape, g.bottom(1).shape());
  const float sigma = this->layer_param_.smooth_l1_loss_param().sigma();
  DOPPIO_REQUIRE(sigma > 0, "sigma is {}, but must be above 0.", sigma);
  graph::Values xs = g.bottoms();
  for (graph::Value& x : xs) {
    DOPPIO_REQUIRE(x.count() == shape.count(),
                   "its bottoms must be of one size, but two of them are {} and {}.", shape,
                   x.shape());
    x = graph::Reshape(x, shape);
  }
  const auto weighted = [&](graph::Value x, size_t i) {
    return i < xs.size() ? x * graph::StopGradient(xs[i]) : x;
  };
  const graph::Value terms = graph::SmoothL1(weighted(xs[0] - xs[1], 2), sigma);
  g.set_top(0, BatchMean(weighted(terms, 3), shape[0]));
}

DOPPIO_LAYER(SmoothL1Loss, kTuned, LayerKind::kLoss);

}  // namespace caffe
