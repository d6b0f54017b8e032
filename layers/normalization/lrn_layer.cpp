#include "layers/normalization/lrn_layer.hpp"

#include <climits>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/pooling.hpp"

namespace caffe {
namespace {

// y = x (1 + alpha * the mean of x^2 over a square)^-beta. Caffe does not use k here.
class WithinChannel {
 public:
  WithinChannel(const Context& context, const kernels::LrnWindow& window, const Tensor& x)
      : context_(context),
        x_(x),
        squares_{{x.size(2), x.size(2), window.size, 1, window.size / 2},
                 {x.size(3), x.size(3), window.size, 1, window.size / 2}},
        damping_(kernels::Elementwise::kPower, window.alpha, 1, -window.beta),
        energy_(kernels::AveragePool(context, squares_, kernels::Multiply(context, x, x))) {}

  Tensor Damp(const Tensor& value) const {
    return kernels::Multiply(context_, value, kernels::Map(context_, damping_, energy_));
  }

  Tensor Gradient(const Tensor& dy) const {
    const Tensor d_energy =
        kernels::MapGradient(context_, damping_, energy_, kernels::Multiply(context_, dy, x_));
    const Tensor d_squares = kernels::AveragePoolGradient(context_, squares_, d_energy);
    return kernels::WeightedSum(context_, 1, Damp(dy), 2,
                                kernels::Multiply(context_, x_, d_squares));
  }

 private:
  const Context& context_;
  Tensor x_;
  kernels::PoolingGeometry squares_;
  kernels::Elementwise damping_;
  Tensor energy_;
};

}  // namespace

template <typename Dtype>
void LRNLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const LRNParameter& param = this->layer_param_.lrn_param();
  DOPPIO_REQUIRE(param.local_size() % 2 == 1, "local_size is {}, but must be odd.",
                 param.local_size());
  DOPPIO_REQUIRE(param.local_size() <= INT_MAX, "local_size is {}, but may be at most {}.",
                 param.local_size(), INT_MAX);
  window_ = {param.local_size(), param.alpha(), param.beta(), param.k()};
}

template <typename Dtype>
void LRNLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  DOPPIO_REQUIRE(bottom[0]->num_axes() == 4, "its bottom must be images, N x C x H x W, not {}.",
                 bottom[0]->dims());
  top[0]->ReshapeLike(*bottom[0]);
}

template <typename Dtype>
void LRNLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Tensor x = bottom[0]->data_tensor();
  top[0]->set_data(across_channels() ? kernels::Lrn(this->context(), window_, x)
                                     : WithinChannel(this->context(), window_, x).Damp(x));
}

template <typename Dtype>
void LRNLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                   const Blobs<Dtype>& bottom) {
  if (propagate_down[0]) {
    const Tensor x = bottom[0]->data_tensor();
    const Tensor dy = top[0]->diff_tensor();
    bottom[0]->set_diff(across_channels()
                            ? kernels::LrnGradient(this->context(), window_, x, dy)
                            : WithinChannel(this->context(), window_, x).Gradient(dy));
  }
}

DOPPIO_LAYER(LRN, kInPlace | kTuned);

}  // namespace caffe
