#include "layers/normalization/row_norm_layers.hpp"

#include "base/check.hpp"
#include "framework/filler.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/vision/row_norm.hpp"

namespace caffe {

template <typename Dtype>
void RowNormLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Grouping grouping = GroupingOf(bottom[0]->dims());
  DOPPIO_REQUIRE(grouping.eps >= 0, "eps is {}, but must be 0 or more.", grouping.eps);
  vector<WeightSpec> weights;
  if (grouping.affine) {
    weights = {{grouping.weights, ConstantFill(1)}, {grouping.weights, ConstantFill(0)}};
  }
  this->DeclareWeights(weights);
}

template <typename Dtype>
void RowNormLayer<Dtype>::Lower(Lowering& g) {
  const Shape input = g.bottom(0).shape();
  const Grouping grouping = GroupingOf(input);
  graph::Value scale;
  graph::Value shift;
  if (grouping.affine) {
    const int64_t channels = grouping.view[1];
    DOPPIO_REQUIRE(g.weight(0).count() == channels,
                   "its weights are {}, but its bottom of {} needs {}.", g.weight(0).shape(), input,
                   grouping.weights);
    scale = graph::Reshape(g.weight(0), {channels});
    shift = graph::Reshape(g.weight(1), {channels});
  }
  const graph::Value x = graph::Reshape(g.bottom(0), grouping.view);
  const graph::Value y = graph::GroupNormalization(x, scale, shift, grouping.groups, grouping.eps);
  g.set_top(0, graph::Reshape(y, input));
}

DOPPIO_INSTANTIATE(RowNormLayer);

template <typename Dtype>
typename RowNormLayer<Dtype>::Grouping LayerNormLayer<Dtype>::GroupingOf(
    const Shape& bottom) const {
  const LayerNormParameter& param = this->layer_param_.layer_norm_param();
  const int axis = bottom.Axis(param.axis());
  return {{bottom.count(0, axis), bottom.count(axis)},
          bottom.Sub(axis),
          1,
          param.eps(),
          param.affine()};
}
DOPPIO_LAYER(LayerNorm, kInPlace | kTuned);

template <typename Dtype>
typename RowNormLayer<Dtype>::Grouping GroupNormLayer<Dtype>::GroupingOf(
    const Shape& bottom) const {
  const GroupNormParameter& param = this->layer_param_.group_norm_param();
  const int64_t channels = bottom[bottom.Axis(1)];
  const int64_t groups = param.num_groups();
  DOPPIO_REQUIRE(groups >= 1 && groups <= channels && channels % groups == 0,
                 "num_groups is {}, but must divide the {} channels of its bottom of {}.", groups,
                 channels, bottom);
  return {bottom, {channels}, groups, param.eps(), param.affine()};
}
DOPPIO_LAYER(GroupNorm, kInPlace | kTuned, LayerKind::kPerItem);

}  // namespace caffe
