#include "layers/normalization/row_norm_layers.hpp"

#include "base/check.hpp"
#include "framework/filler.hpp"
#include "framework/registry.hpp"
#include "kernels/row_norm.hpp"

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
void RowNormLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  grouping_ = GroupingOf(bottom[0]->dims());
  DOPPIO_REQUIRE(!grouping_.affine || this->blobs_[0]->dims().count() == grouping_.view[1],
                 "its weights are {}, but its bottom of {} needs {}.", this->blobs_[0]->dims(),
                 bottom[0]->dims(), grouping_.weights);
  top[0]->ReshapeLike(*bottom[0]);
}

template <typename Dtype>
void RowNormLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const Tensor x = context.Reshaped(bottom[0]->data_tensor(), grouping_.view);
  const auto [y, rows] = kernels::NormalizeRows(context, x, grouping_.groups, grouping_.eps,
                                                WeightOr(0, 1), WeightOr(1, 0));
  top[0]->set_data(context.Reshaped(y, top[0]->dims()));
  this->Save({rows.mean, rows.mean_rest, rows.inverse_deviation});
}

template <typename Dtype>
void RowNormLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                       const Blobs<Dtype>& bottom) {
  const Context& context = this->context();
  const kernels::RowNormGradients gradients = kernels::NormalizeRowsGradient(
      context, context.Reshaped(bottom[0]->data_tensor(), grouping_.view),
      {this->saved(0), this->saved(1), this->saved(2)}, WeightOr(0, 1),
      context.Reshaped(top[0]->diff_tensor(), grouping_.view));
  for (int i = 0; i < static_cast<int>(this->blobs_.size()); ++i) {
    if (this->param_propagate_down(i)) {
      const Tensor& gradient = i == 0 ? gradients.scale : gradients.shift;
      this->AddWeightGradient(i, context.Reshaped(gradient, this->blobs_[i]->dims()));
    }
  }
  if (propagate_down[0]) {
    bottom[0]->set_diff(context.Reshaped(gradients.x, bottom[0]->dims()));
  }
}

template <typename Dtype>
Tensor RowNormLayer<Dtype>::WeightOr(int index, double neutral) const {
  const Shape channels = {grouping_.view[1]};
  return grouping_.affine ? this->weight(index).Reshape(channels)
                          : this->context().Full(channels, ElementTypeOf<Dtype>(), neutral);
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
DOPPIO_LAYER(GroupNorm, kInPlace | kTuned);

}  // namespace caffe
