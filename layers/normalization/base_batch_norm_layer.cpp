#include "layers/normalization/base_batch_norm_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe {
namespace {

int64_t ChannelsOf(const Shape& x) { return x.rank() == 1 ? 1 : x[x.Axis(1)]; }

}  // namespace

template <typename Dtype>
void BaseBatchNormLayer<Dtype>::NoteChannels(const Blob<Dtype>& bottom) {
  has_channel_axis_ = bottom.num_axes() > 1;
  channels_ = ChannelsOf(bottom.dims());
}

template <typename Dtype>
void BaseBatchNormLayer<Dtype>::Freeze(int first, int last) {
  while (this->layer_param_.param_size() < last) {
    this->layer_param_.add_param();
  }
  for (int i = first; i < last; ++i) {
    this->layer_param_.mutable_param(i)->set_lr_mult(0);
  }
}

template <typename Dtype>
void BaseBatchNormLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  DOPPIO_REQUIRE(eps_ >= 0, "eps is {:g}, but must not be negative.", eps_);
  DOPPIO_REQUIRE(ChannelsOf(bottom[0]->dims()) == channels_,
                 "its bottom is {}, but its statistics are for {} channels.", bottom[0]->dims(),
                 channels_);
  top[0]->ReshapeLike(*bottom[0]);
}

template <typename Dtype>
void BaseBatchNormLayer<Dtype>::ForwardFused(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top,
                                             const kernels::Epilogue& epilogue) {
  const Tensor x = WithChannels(bottom[0]->data_tensor());
  const kernels::Moments moments =
      measures_batch_ ? kernels::ChannelMoments(this->context(), x) : StoredMoments();
  if (measures_batch_ && x.count() > 0) {
    Accumulate(moments, x.count() / channels_);
  }
  const kernels::Standardization by = StandardizationBy(moments);
  const Tensor y = kernels::BatchNorm(this->context(), x, by, AfterLearned(epilogue));
  top[0]->set_data(y);
  this->Save(
      {by.mean, by.inverse_deviation, epilogue.addend.defined() ? y : Tensor(), by.mean_rest});
}

template <typename Dtype>
kernels::EpilogueGradients BaseBatchNormLayer<Dtype>::BackwardFused(
    const Blobs<Dtype>& top, const vector<bool>& propagate_down, const Blobs<Dtype>& bottom,
    const kernels::Epilogue& epilogue) {
  const Context& context = this->context();
  // It may be returned as the addend's gradient, after the bottom's has been written over it.
  const Tensor dy = WithChannels(top[0]->diff()->Snapshot(top[0]->dims(), ElementTypeOf<Dtype>()));
  kernels::BatchNormGradients gradients =
      kernels::BatchNormGradient(context, WithChannels(bottom[0]->data_tensor()),
                                 {this->saved(0), this->saved(1), measures_batch_, this->saved(3)},
                                 AfterLearned(epilogue), this->saved(2), dy);
  if (propagate_down[0]) {
    bottom[0]->set_diff(gradients.dx);
  }
  if (factor_index_ >= 0) {
    // The kernel saw the learned map and the epilogue's as one.
    kernels::ChannelAffine& both = gradients.epilogue.affine;
    AddLearnedGradient(kernels::Compose(context, both, {epilogue.affine.scale, Tensor()}));
    const kernels::ChannelAffine learned = Learned();
    both.scale = kernels::Add(context, kernels::Multiply(context, both.scale, learned.scale),
                              kernels::Multiply(context, both.shift, learned.shift));
  }
  return gradients.epilogue;
}

template <typename Dtype>
void BaseBatchNormLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                             const vector<bool>& propagate_down,
                                             const Blobs<Dtype>& bottom) {
  if (propagate_down[0] || factor_index_ >= 0) {
    BackwardFused(top, propagate_down, bottom, kernels::Epilogue());
  }
}

template <typename Dtype>
kernels::ChannelAffine BaseBatchNormLayer<Dtype>::channel_affine() const {
  const Context& context = this->context();
  const kernels::Standardization by = StandardizationBy(StoredMoments());
  const kernels::ChannelAffine standardize = kernels::Compose(
      context, {Tensor(), kernels::Scaled(context, by.mean, -1)}, {by.inverse_deviation, Tensor()});
  return kernels::Compose(context, standardize, Learned());
}

template <typename Dtype>
void BaseBatchNormLayer<Dtype>::AddAffineGradient(const kernels::ChannelAffine& gradient) {
  if (factor_index_ < 0) {
    return;
  }
  const Context& context = this->context();
  const kernels::Standardization by = StandardizationBy(StoredMoments());
  const Tensor centred = kernels::Subtract(context, gradient.scale,
                                           kernels::Multiply(context, gradient.shift, by.mean));
  AddLearnedGradient({kernels::Multiply(context, centred, by.inverse_deviation), gradient.shift});
}

template <typename Dtype>
Tensor BaseBatchNormLayer<Dtype>::Flat(int index) const {
  const Tensor stored = this->weight(index);
  return stored.Reshape({stored.count()});
}

template <typename Dtype>
void BaseBatchNormLayer<Dtype>::Store(int index, const Tensor& values) {
  this->blobs_[index]
      ->mutable_data_tensor(values.device())
      .Reshape(values.shape())
      .CopyFrom(values);
}

template <typename Dtype>
void BaseBatchNormLayer<Dtype>::Blend(int index, double keep, double add, const Tensor& term) {
  Store(index, kernels::WeightedSum(this->context(), keep, Flat(index), add, term));
}

template <typename Dtype>
Tensor BaseBatchNormLayer<Dtype>::WithChannels(const Tensor& x) const {
  return x.rank() == 1 ? this->context().Reshaped(x, {x.count(), 1}) : x;
}

template <typename Dtype>
kernels::Standardization BaseBatchNormLayer<Dtype>::StandardizationBy(
    const kernels::Moments& moments) const {
  const kernels::Elementwise inverse_root(kernels::Elementwise::kPower, 1, eps_, -0.5);
  return {moments.mean, kernels::Map(this->context(), inverse_root, moments.variance),
          measures_batch_, moments.mean_rest};
}

template <typename Dtype>
kernels::ChannelAffine BaseBatchNormLayer<Dtype>::Learned() const {
  if (factor_index_ < 0) {
    return {};
  }
  return {Flat(factor_index_), Flat(factor_index_ + 1)};
}

template <typename Dtype>
kernels::Epilogue BaseBatchNormLayer<Dtype>::AfterLearned(kernels::Epilogue epilogue) const {
  epilogue.affine = kernels::Compose(this->context(), Learned(), epilogue.affine);
  return epilogue;
}

template <typename Dtype>
void BaseBatchNormLayer<Dtype>::AddLearnedGradient(const kernels::ChannelAffine& gradient) {
  if (this->param_propagate_down(factor_index_)) {
    this->AddWeightGradient(factor_index_, gradient.scale);
  }
  if (this->param_propagate_down(factor_index_ + 1)) {
    this->AddWeightGradient(factor_index_ + 1, gradient.shift);
  }
}

DOPPIO_INSTANTIATE(BaseBatchNormLayer);

}  // namespace caffe
