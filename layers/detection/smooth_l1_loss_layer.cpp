#include "layers/detection/smooth_l1_loss_layer.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "layers/detection/smooth_l1.hpp"

namespace caffe {

template <typename Dtype>
void SmoothL1LossLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  LossLayer<Dtype>::Reshape(bottom, top);
  const float sigma = this->layer_param_.smooth_l1_loss_param().sigma();
  DOPPIO_REQUIRE(sigma > 0, "sigma is {}, but must be above 0.", sigma);
  for (const Blob<Dtype>* blob : bottom) {
    DOPPIO_REQUIRE(blob->dims().count() == bottom[0]->dims().count(),
                   "its bottoms must be of one size, but two of them are {} and {}.",
                   bottom[0]->dims(), blob->dims());
  }
}

template <typename Dtype>
void SmoothL1LossLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const Shape& shape = bottom[0]->dims();
  const auto input = [&](size_t i) { return context.Reshaped(bottom[i]->data_tensor(), shape); };
  const auto weighted = [&](const Tensor& x, size_t i) {
    return i < bottom.size() ? kernels::Multiply(context, x, input(i)) : x;
  };
  const Penalty penalty =
      SmoothL1(context, weighted(kernels::Subtract(context, input(0), input(1)), 2),
               this->layer_param_.smooth_l1_loss_param().sigma());
  const double share = 1.0 / std::max<int64_t>(shape[0], 1);
  top[0]->set_data(
      kernels::Scaled(context, kernels::SumTo(context, weighted(penalty.value, 3), {}), share));
  if (this->for_backward()) {
    this->Save({kernels::Scaled(context, weighted(weighted(penalty.slope, 2), 3), share)});
  }
}

template <typename Dtype>
void SmoothL1LossLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                            const vector<bool>& propagate_down,
                                            const Blobs<Dtype>& bottom) {
  const Context& context = this->context();
  const Tensor gradient = kernels::Multiply(context, this->saved(0), top[0]->diff_tensor());
  for (size_t i = 0; i < bottom.size(); ++i) {
    if (propagate_down[i] && i < 2) {
      bottom[i]->set_diff(kernels::Scaled(context, gradient, i == 0 ? 1 : -1));
    } else if (propagate_down[i]) {
      bottom[i]->diff()->Clear();
    }
  }
}

DOPPIO_LAYER(SmoothL1Loss, kTuned);

}  // namespace caffe
