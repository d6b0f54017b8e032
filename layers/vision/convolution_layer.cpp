#include "layers/vision/convolution_layer.hpp"

#include <utility>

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
  const kernels::Filters filters = ForwardFilters();
  for (size_t i = 0; i < bottom.size(); ++i) {
    const Tensor x = this->Batched(bottom[i]->data_tensor());
    top[i]->set_data(
        kernels::Convolve(this->context(), this->geometry(), x, filters, epilogue, this->cache()));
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

template <typename Dtype>
kernels::Filters ConvolutionLayer<Dtype>::ForwardFilters() {
  if (this->for_backward()) {
    return this->filters();
  }
  SyncedMemory& memory = *this->blobs_[0]->data();
  const uint64_t version = memory.version();
  // Weights that a second pass finds unchanged are likely to stay so.
  passes_unchanged_ = std::exchange(last_version_, version) == version ? passes_unchanged_ + 1 : 0;
  if (passes_unchanged_ == 1 && memory.prepared() == nullptr) {
    if (auto prepared =
            kernels::PrepareFilters(this->context(), this->geometry(), this->weight(0))) {
      memory.Exchange(version, std::move(prepared));
    }
  }
  const auto prepared = memory.prepared();
  if (prepared == nullptr || prepared->shape() != this->blobs_[0]->dims()) {
    return this->filters();
  }
  return {Tensor(), this->bias_term_ ? this->weight(1) : Tensor(), prepared};
}

DOPPIO_LAYER(Convolution, kTuned);

}  // namespace caffe
