#include "layers/vision/convolution_layer.hpp"

#include "framework/registry.hpp"
#include "layers/vision/convolution_options.hpp"

namespace caffe {

template <typename Dtype>
void ConvolutionLayer<Dtype>::compute_output_shape() {
  this->output_shape_ = CheckedOutputSize(this->geometry(), this->spatial_size()).ToInts();
}

template <typename Dtype>
void ConvolutionLayer<Dtype>::ForwardFused(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top,
                                           const kernels::Epilogue& epilogue) {
  for (size_t i = 0; i < bottom.size(); ++i) {
    const Tensor x = this->Batched(bottom[i]->data_tensor());
    top[i]->set_data(kernels::Convolve(this->context(), this->geometry(), x, this->filters(),
                                       epilogue, this->cache()));
  }
}

template <typename Dtype>
void ConvolutionLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                           const vector<bool>& propagate_down,
                                           const Blobs<Dtype>& bottom) {
  const Context& context = this->context();
  for (size_t i = 0; i < bottom.size(); ++i) {
    const Tensor x = this->Batched(bottom[i]->data_tensor());
    const Tensor dy = context.Dense(this->Batched(top[i]->diff_tensor()));
    this->AddBiasGradient(dy);
    if (this->param_propagate_down(0)) {
      this->AddWeightGradient(
          0, kernels::ConvolveWeightGradient(context, this->geometry(), x, dy, this->cache()));
    }
    if (propagate_down[i]) {
      bottom[i]->set_diff(kernels::ConvolveInputGradient(
          context, this->geometry(), dy, this->weight(0), x.shape(), this->cache()));
    }
  }
}

DOPPIO_LAYER(Convolution, kTuned);

}  // namespace caffe
