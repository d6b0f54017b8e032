#include "layers/activation/prelu_layer.hpp"

#include "base/check.hpp"
#include "framework/filler.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/prelu.hpp"

namespace caffe {
namespace {

int64_t PreluChannels(const Shape& input) {
  DOPPIO_REQUIRE(input.rank() >= 2, "its bottom must have a batch and channels, but is {}.", input);
  return input[1];
}

}  // namespace

template <typename Dtype>
void PReLULayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Shape channels = {PreluChannels(bottom[0]->dims())};
  this->DeclareWeights({{options().channel_shared() ? Shape() : channels,
                         options().has_filler() ? options().filler() : ConstantFill(0.25)}});
}

template <typename Dtype>
void PReLULayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const int64_t slopes = this->blobs_[0]->dims().count();
  DOPPIO_REQUIRE(PreluChannels(bottom[0]->dims()) == slopes || options().channel_shared(),
                 "it has slopes for {} channels, but its bottom is {}.", slopes, bottom[0]->dims());
  NeuronLayer<Dtype>::Reshape(bottom, top);
}

template <typename Dtype>
void PReLULayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Tensor x = bottom[0]->data_tensor();
  top[0]->set_data(kernels::Prelu(this->context(), x, this->weight(0).Broadcast({x.size(1)})));
}

template <typename Dtype>
void PReLULayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                     const Blobs<Dtype>& bottom) {
  const Context& context = this->context();
  const Tensor x = bottom[0]->data_tensor();
  const Tensor slopes = this->weight(0);
  const kernels::PreluGradients gradients =
      kernels::PreluGradient(context, x, slopes.Broadcast({x.size(1)}), top[0]->diff_tensor());
  if (this->param_propagate_down(0)) {
    this->AddWeightGradient(0, kernels::SumTo(context, gradients.slopes, slopes.shape()));
  }
  if (propagate_down[0]) {
    bottom[0]->set_diff(gradients.x);
  }
}

DOPPIO_LAYER(PReLU, kInPlace | kTuned);

}  // namespace caffe
