#include "layers/normalization/normalize_layer.hpp"

#include "base/check.hpp"
#include "framework/filler.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/channel_dots.hpp"
#include "kernels/epilogue.hpp"

namespace caffe {

template <typename Dtype>
void NormalizeLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  DOPPIO_REQUIRE(options().eps() >= 0, "eps is {}, but must not be negative.", options().eps());
  const int64_t channels = bottom[0]->shape(1);
  this->DeclareWeights(
      {{options().channel_shared() ? Shape() : Shape{channels},
        options().has_scale_filler() ? options().scale_filler() : ConstantFill(1)}});
}

template <typename Dtype>
void NormalizeLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const int64_t channels = bottom[0]->shape(1);
  const int64_t factors = this->blobs_[0]->dims().count();
  DOPPIO_REQUIRE(options().channel_shared() || channels == factors,
                 "its bottom is {}, but its weights are for {} channels.", bottom[0]->dims(),
                 factors);
  top[0]->ReshapeLike(*bottom[0]);
}

template <typename Dtype>
void NormalizeLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const Tensor x = bottom[0]->data_tensor();
  const kernels::Elementwise inverse_root(kernels::Elementwise::kPower, 1, options().eps(), -0.5);
  const Tensor inverse_norm = kernels::Map(context, inverse_root, Dots(x, x));
  const Tensor unit = kernels::Multiply(context, x, inverse_norm);
  top[0]->set_data(kernels::Multiply(context, unit, Factors(x.shape())));
  this->Save({inverse_norm});
}

template <typename Dtype>
void NormalizeLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                         const vector<bool>& propagate_down,
                                         const Blobs<Dtype>& bottom) {
  const Context& context = this->context();
  const Tensor dy = top[0]->diff_tensor();
  const Tensor factors = Factors(dy.shape());
  const Tensor& inverse_norm = this->saved(0);
  const Tensor unit = kernels::Multiply(context, bottom[0]->data_tensor(), inverse_norm);
  if (this->param_propagate_down(0)) {
    this->AddWeightGradient(
        0, kernels::SumTo(context, kernels::Multiply(context, unit, dy), factors.shape()));
  }
  if (propagate_down[0]) {
    // Only the part of the gradient that is square to the unit vector turns it.
    const Tensor pull = kernels::Multiply(context, dy, factors);
    const Tensor along = kernels::Multiply(context, unit, Dots(unit, pull));
    bottom[0]->set_diff(
        kernels::Multiply(context, kernels::Subtract(context, pull, along), inverse_norm));
  }
}

template <typename Dtype>
Tensor NormalizeLayer<Dtype>::Dots(const Tensor& a, const Tensor& b) const {
  const Tensor by_pixel = kernels::ChannelDots(this->context(), a, b);
  const Shape items = Shape::Filled(a.rank(), 1).With(0, a.size(0));
  return kernels::SumTo(this->context(), by_pixel,
                        options().across_spatial() ? items : by_pixel.shape());
}

template <typename Dtype>
Tensor NormalizeLayer<Dtype>::Factors(const Shape& x) const {
  return this->weight(0).Reshape(options().channel_shared() ? Shape() : kernels::PerChannel(x));
}

DOPPIO_LAYER(Normalize, kInPlace | kTuned);

}  // namespace caffe
