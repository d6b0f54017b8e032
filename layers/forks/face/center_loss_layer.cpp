#include "layers/forks/face/center_loss_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/centers/centers.hpp"
#include "graph/ops/elementwise.hpp"
#include "layers/forks/face/labelled_items.hpp"
#include "layers/loss/normalization.hpp"

namespace caffe {

template <typename Dtype>
void CenterLossLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  LossLayer<Dtype>::LayerSetUp(bottom, top);
  DOPPIO_REQUIRE(options().num_output() >= 1, "num_output is 0, but must be at least 1.");
  DOPPIO_REQUIRE(options().distance_type() == "L2",
                 "distance_type is {:?}, but only \"L2\" is implemented.",
                 options().distance_type());
  const Shape& input = bottom[0]->dims();
  this->DeclareWeights({{{options().num_output(), input.count(input.Axis(options().axis()))},
                         options().center_filler()}});
}

template <typename Dtype>
void CenterLossLayer<Dtype>::Lower(Lowering& g) {
  const auto [items, labels] = LabeledFeatures(g, options().axis());
  const graph::Value offsets = graph::OffsetsFromCenters(items, g.weight(0), labels);
  g.set_top(0, BatchMean(graph::Pow(offsets, 2), labels.count(), 0.5));
  this->RefuseTargetGradients(g);
}

DOPPIO_LAYER(CenterLoss, 0, LayerKind::kLoss, LayerKind::kSurrogateWeightGradient);

}  // namespace caffe
