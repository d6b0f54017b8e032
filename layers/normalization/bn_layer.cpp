#include "layers/normalization/bn_layer.hpp"

#include "framework/filler.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void BNLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const BNParameter& param = this->layer_param_.bn_param();
  this->NoteChannels(*bottom[0]);
  this->factor_index_ = 0;
  const Shape each = {1, this->channels_, 1, 1};
  if (param.has_bn_mode() || param.has_scale_filler() || param.has_shift_filler()) {
    this->measures_batch_ = param.bn_mode() == BNParameter::LEARN;
    this->eps_ = this->measures_batch_ ? 1e-9 : 0;
    this->DeclareWeights({{each, param.scale_filler()}, {each, param.shift_filler()}});
    return;
  }
  this->measures_batch_ = this->phase_ == TRAIN && !param.frozen();
  this->eps_ = param.eps();
  this->DeclareWeights({{each, param.slope_filler()},
                        {each, param.bias_filler()},
                        {each, ConstantFill(0)},
                        {each, ConstantFill(param.frozen() ? 1 : 0)}});
  this->Freeze(param.frozen() ? 0 : 2, 4);
}

template <typename Dtype>
kernels::Moments BNLayer<Dtype>::StoredMoments() const {
  if (stores_statistics()) {
    return {this->Flat(2), this->Flat(3)};
  }
  return {this->context().Zeros({this->channels_}, ElementTypeOf<Dtype>()),
          this->context().Full({this->channels_}, ElementTypeOf<Dtype>(), 1)};
}

template <typename Dtype>
void BNLayer<Dtype>::Accumulate(const kernels::Moments& moments, int64_t samples) {
  if (stores_statistics()) {
    const double keep = this->layer_param_.bn_param().momentum();
    this->Blend(2, keep, 1 - keep, moments.mean);
    this->Blend(3, keep, 1 - keep, moments.variance);
  }
}

DOPPIO_LAYER(BN, kInPlace | kTuned);

}  // namespace caffe
