#include "layers/forks/segnet/bn_layer.hpp"

#include "framework/filler.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/batch_norm.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

template <typename Dtype>
void BNLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const BNParameter& param = this->layer_param_.bn_param();
  this->SetChannelsFrom(*bottom[0]);
  this->factor_index_ = 0;
  const Shape each = {1, this->channels_, 1, 1};
  if (!param.icnet() &&
      (param.has_bn_mode() || param.has_scale_filler() || param.has_shift_filler())) {
    this->uses_batch_statistics_ = param.bn_mode() == BNParameter::LEARN;
    this->eps_ = this->uses_batch_statistics_ ? 1e-9 : 0;
    this->DeclareWeights({{each, param.scale_filler()}, {each, param.shift_filler()}});
    return;
  }
  this->uses_batch_statistics_ = this->phase_ == TRAIN && !param.frozen();
  this->eps_ = param.eps();
  this->DeclareWeights({{each, param.slope_filler()},
                        {each, param.bias_filler()},
                        {each, ConstantFill(0)},
                        {each, ConstantFill(param.frozen() ? 1 : 0)}});
  this->Freeze(param.frozen() ? 0 : 2, 4);
}

template <typename Dtype>
graph::Moments BNLayer<Dtype>::RunningStatistics(const Lowering& g) const {
  const Shape each = {this->channels_};
  if (stores_statistics()) {
    return {graph::Reshape(g.weight(2), each), graph::Reshape(g.weight(3), each)};
  }
  return {graph::Full(g.bottom(0), each, 0), graph::Full(g.bottom(0), each, 1)};
}

template <typename Dtype>
void BNLayer<Dtype>::Accumulate(Lowering& g, const graph::Moments& moments, int64_t samples) const {
  if (stores_statistics()) {
    const double keep = this->layer_param_.bn_param().momentum();
    const graph::Moments stored = RunningStatistics(g);
    g.set_weight(2, keep * stored.mean + (1 - keep) * moments.mean);
    g.set_weight(3, keep * stored.variance + (1 - keep) * moments.variance);
  }
}

DOPPIO_LAYER(BN, kInPlace | kTuned);
DOPPIO_KIND_IF(BN, kGathersStatistics, !layer.bn_param().frozen());

}  // namespace caffe
