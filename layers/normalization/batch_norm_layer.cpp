#include "layers/normalization/batch_norm_layer.hpp"

#include "base/check.hpp"
#include "framework/filler.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe {
namespace {

int64_t ChannelsOf(const Shape& x) { return x.rank() == 1 ? 1 : x[x.Axis(1)]; }

}  // namespace

template <typename Dtype>
void BatchNormLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const BatchNormParameter& param = this->layer_param_.batch_norm_param();
  DOPPIO_REQUIRE(param.eps() >= 0, "eps is {}, but must not be negative.", param.eps());
  use_global_stats_ =
      param.has_use_global_stats() ? param.use_global_stats() : this->phase_ == TEST;
  has_channel_axis_ = bottom[0]->num_axes() > 1;
  channels_ = ChannelsOf(bottom[0]->dims());
  const FillerParameter zero = ConstantFill(0);
  this->DeclareWeights({{{channels_}, zero}, {{channels_}, zero}, {{1}, zero}});
  auto& specs = *this->layer_param_.mutable_param();
  for (int i = 0; i < 3; ++i) {
    (i < specs.size() ? &specs[i] : specs.Add())->set_lr_mult(0);
  }
}

template <typename Dtype>
void BatchNormLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  DOPPIO_REQUIRE(ChannelsOf(bottom[0]->dims()) == channels_,
                 "its bottom is {}, but its statistics are for {} channels.", bottom[0]->dims(),
                 channels_);
  top[0]->ReshapeLike(*bottom[0]);
}

template <typename Dtype>
void BatchNormLayer<Dtype>::ForwardFused(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top,
                                         const kernels::Epilogue& epilogue) {
  const Tensor x = WithChannels(bottom[0]->data_tensor());
  const kernels::Moments moments =
      use_global_stats_ ? StoredMoments() : kernels::ChannelMoments(this->context(), x);
  if (!use_global_stats_ && x.count() > 0) {
    Accumulate(moments, x.count() / channels_);
  }
  const kernels::Standardization by = StandardizationBy(moments);
  const Tensor y = kernels::BatchNorm(this->context(), x, by, epilogue);
  top[0]->set_data(y);
  this->Save({by.mean, by.inverse_deviation, epilogue.addend.defined() ? y : Tensor()});
}

template <typename Dtype>
kernels::EpilogueGradients BatchNormLayer<Dtype>::BackwardFused(const Blobs<Dtype>& top,
                                                                const vector<bool>& propagate_down,
                                                                const Blobs<Dtype>& bottom,
                                                                const kernels::Epilogue& epilogue) {
  // It may be returned as the addend's gradient, after the bottom's has been written over it.
  const Tensor dy = WithChannels(top[0]->diff()->Snapshot(top[0]->dims(), ElementTypeOf<Dtype>()));
  const kernels::BatchNormGradients gradients = kernels::BatchNormGradient(
      this->context(), WithChannels(bottom[0]->data_tensor()),
      {this->saved(0), this->saved(1), !use_global_stats_}, epilogue, this->saved(2), dy);
  if (propagate_down[0]) {
    bottom[0]->set_diff(gradients.dx);
  }
  return gradients.epilogue;
}

template <typename Dtype>
void BatchNormLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                         const vector<bool>& propagate_down,
                                         const Blobs<Dtype>& bottom) {
  if (propagate_down[0]) {
    BackwardFused(top, propagate_down, bottom, kernels::Epilogue());
  }
}

template <typename Dtype>
kernels::ChannelAffine BatchNormLayer<Dtype>::channel_affine() const {
  const Context& context = this->context();
  const kernels::Standardization by = StandardizationBy(StoredMoments());
  return kernels::Compose(context, {Tensor(), kernels::Scaled(context, by.mean, -1)},
                          {by.inverse_deviation, Tensor()});
}

template <typename Dtype>
Tensor BatchNormLayer<Dtype>::WithChannels(const Tensor& x) const {
  return x.rank() == 1 ? this->context().Reshaped(x, {x.count(), 1}) : x;
}

template <typename Dtype>
kernels::Standardization BatchNormLayer<Dtype>::StandardizationBy(
    const kernels::Moments& moments) const {
  const kernels::Elementwise inverse_root(kernels::Elementwise::kPower, 1,
                                          this->layer_param_.batch_norm_param().eps(), -0.5);
  return {moments.mean, kernels::Map(this->context(), inverse_root, moments.variance),
          !use_global_stats_};
}

template <typename Dtype>
kernels::Moments BatchNormLayer<Dtype>::StoredMoments() const {
  const double total = this->weight(2).Item();
  const double share = total == 0 ? 0 : 1 / total;
  return {kernels::Scaled(this->context(), this->weight(0), share),
          kernels::Scaled(this->context(), this->weight(1), share)};
}

template <typename Dtype>
void BatchNormLayer<Dtype>::Accumulate(const kernels::Moments& moments, int64_t samples) {
  const double decay = this->layer_param_.batch_norm_param().moving_average_fraction();
  const auto add = [&](int index, double factor, const Tensor& term) {
    const Tensor sum = this->blobs_[index]->mutable_data_tensor();
    sum.CopyFrom(kernels::WeightedSum(this->context(), decay, sum, factor, term));
  };
  add(0, 1, moments.mean);
  add(1, samples > 1 ? static_cast<double>(samples) / (samples - 1) : 1, moments.variance);
  add(2, 1, this->context().Full({1}, moments.mean.type(), 1));
}

DOPPIO_LAYER(BatchNorm, kInPlace | kTuned);

}  // namespace caffe
