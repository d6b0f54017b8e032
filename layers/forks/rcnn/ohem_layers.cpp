#include "layers/forks/rcnn/ohem_layers.hpp"

#include <cfloat>
#include <cmath>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/detection/box_losses.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/losses/classification.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/sequence/softmax.hpp"
#include "graph/ops/shape.hpp"
#include "layers/loss/labels.hpp"
#include "layers/loss/normalization.hpp"

namespace caffe {
namespace {

// (N, C, H, W), where the axes that x lacks have the size 1.
graph::Value AsRegionMap(graph::Value x) {
  DOPPIO_REQUIRE(x.rank() <= 4, "a bottom is {}, but may have 4 axes at most.", x.shape());
  Shape shape = x.shape();
  return graph::Reshape(x, shape.Append(Shape::Filled(4 - x.rank(), 1)));
}

}  // namespace

template <typename Dtype>
void SoftmaxWithLossOHEMLayer<Dtype>::Lower(Lowering& g) {
  SoftmaxWithLossLayer<Dtype>::Lower(g);
  if (g.top_count() < 3) {
    return;
  }
  const graph::Value scores = graph::StopGradient(g.bottom(0));
  const graph::Value labels = g.bottom(1);
  const Shape shape = scores.shape();
  const int axis = shape.Axis(this->layer_param_.softmax_param().axis());
  const graph::Value is_label = graph::OneHot(
      labels, shape, LabelAttributesOf(axis, this->layer_param_.loss_param(), "loss_param"));
  const graph::Value surprises =
      graph::Map(kernels::Elementwise(kernels::Elementwise::kLog, 1, 0, -1),
                 graph::Clip(graph::Softmax(scores, axis), FLT_MIN, HUGE_VAL));
  const graph::Value losses = graph::SumTo(is_label * surprises, shape.With(axis, 1));
  g.set_top(2, graph::Reshape(losses, labels.shape()));
}

template <typename Dtype>
void SmoothL1LossOHEMLayer<Dtype>::Lower(Lowering& g) {
  graph::Values xs = g.bottoms();
  const Shape shape = AsRegionMap(xs[0]).shape();
  for (graph::Value& x : xs) {
    DOPPIO_REQUIRE(AsRegionMap(x).shape() == shape,
                   "its bottoms must be of one shape, but two of them are {} and {}.",
                   g.bottom(0).shape(), x.shape());
    x = AsRegionMap(x);
  }
  const graph::Value errors = xs[0] - xs[1];
  const graph::Value terms =
      graph::SmoothL1(xs.size() > 2 ? errors * graph::StopGradient(xs[2]) : errors, 1);
  const LossParameter& param = this->layer_param_.loss_param();
  const double divisor =
      FixedDivisor(param, NormalizationOf(param, LossParameter::VALID), shape[0], shape.count(2));
  g.set_top(0, 1 / divisor * graph::SumTo(terms, {}));
  if (g.top_count() > 1) {
    g.set_top(1, graph::SumTo(graph::StopGradient(terms), shape.With(1, 1)));
  }
}

template <typename Dtype>
void BoxAnnotatorOHEMLayer<Dtype>::Lower(Lowering& g) {
  const BoxAnnotatorOHEMParameter& param = this->layer_param_.box_annotator_ohem_param();
  DOPPIO_REQUIRE(param.roi_per_img() > 0, "it needs a roi_per_img of 1 or more.");
  const auto map_of = [&](int bottom) {
    return AsRegionMap(graph::StopGradient(g.bottom(bottom)));
  };
  const graph::Value regions = map_of(0);
  const graph::Value losses = map_of(1);
  const graph::Value labels = map_of(2);
  const graph::Value weights = map_of(3);
  const Shape each = regions.shape().With(1, 1);
  DOPPIO_REQUIRE(regions.size(1) == 5 && losses.shape() == each && labels.shape() == each &&
                     weights.shape().With(1, 1) == each,
                 "for each region, its bottoms must have 5 numbers, a loss, a label and the "
                 "weights of the offsets, but they are {}, {}, {} and {}.",
                 regions.shape(), losses.shape(), labels.shape(), weights.shape());
  const graph::Value is_kept =
      graph::HardestRegions(graph::Slice(regions, 1, 0, 1), losses, param.roi_per_img());
  g.set_top(0, is_kept * labels + param.ignore_label() * (-is_kept + 1));
  g.set_top(1, is_kept * weights);
}

DOPPIO_LAYER(SoftmaxWithLossOHEM, 0, LayerKind::kLoss, LayerKind::kReadsClassLabels);
DOPPIO_READS_BLOCKS(SoftmaxWithLossOHEM, "loss_param", "softmax_param");
DOPPIO_LAYER(SmoothL1LossOHEM, 0, LayerKind::kLoss);
DOPPIO_READS_BLOCKS(SmoothL1LossOHEM, "loss_param");
DOPPIO_LAYER(BoxAnnotatorOHEM, kNoGradient | kOnHost);

}  // namespace caffe
