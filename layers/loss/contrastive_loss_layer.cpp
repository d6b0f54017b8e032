#include "layers/loss/contrastive_loss_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/losses/margins.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/shape.hpp"
#include "layers/loss/normalization.hpp"

namespace caffe {
namespace {

// What dissimilar pairs cost at these squared distances.
graph::Value RepulsionAt(const ContrastiveLossParameter& param, graph::Value squares) {
  if (param.legacy_version()) {
    return graph::PositivePart(-squares + param.margin());
  }
  // Caffe's guard for a pair that coincides.
  constexpr double kDistanceGuard = 1e-4;
  const graph::Value distances = graph::GuardedSqrt(squares, kDistanceGuard);
  return graph::Pow(graph::PositivePart(-distances + param.margin()), 2);
}

// 1 for each label whose whole part is 0, and 0 for the others.
graph::Value IsDissimilar(graph::Value labels) {
  using kernels::Elementwise;
  const graph::Value sizes = graph::Map(Elementwise(Elementwise::kAbs), labels);
  return graph::StopGradient(graph::Map(Elementwise(Elementwise::kStep, -1), -sizes));
}

}  // namespace

template <typename Dtype>
void ContrastiveLossLayer<Dtype>::Lower(Lowering& g) {
  const Shape first = g.bottom(0).shape();
  const Shape second = g.bottom(1).shape();
  const graph::Value labels = g.bottom(2);
  this->CheckBatchSizes(first, second);
  DOPPIO_REQUIRE(first.count(1) == second.count(1),
                 "the two sides of a pair must have as many features, but they are {} and {}.",
                 first, second);
  const int64_t pairs = first[0];
  DOPPIO_REQUIRE(labels.count() == pairs, "{} pairs need one label each, but the labels are {}.",
                 pairs, labels.shape());
  const graph::Value offsets = graph::Flatten(g.bottom(0), 1) - graph::Flatten(g.bottom(1), 1);
  const graph::Value squares = graph::SumTo(graph::Pow(offsets, 2), {pairs, 1});
  const graph::Value apart = RepulsionAt(this->layer_param_.contrastive_loss_param(), squares);
  const graph::Value dissimilar = IsDissimilar(graph::Reshape(labels, {pairs, 1}));
  const graph::Value similar = -dissimilar + 1;
  g.set_top(0, BatchMean(similar * squares + dissimilar * apart, pairs, 0.5));
}

DOPPIO_LAYER(ContrastiveLoss, 0, LayerKind::kLoss, LayerKind::kInexactGradient);

}  // namespace caffe
