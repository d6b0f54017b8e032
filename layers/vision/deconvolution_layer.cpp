#include "layers/vision/deconvolution_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void DeconvolutionLayer<Dtype>::compute_output_shape() {
  const kernels::ConvolutionGeometry& geometry = this->geometry();
  const Shape input = this->spatial_size();
  Shape output;
  for (int axis = 0; axis < input.rank(); ++axis) {
    output.Append(geometry.stride[axis] * (input[axis] - 1) + geometry.Span(axis) -
                  2 * geometry.pad[axis]);
    DOPPIO_REQUIRE(output[axis] >= 1, "pad {} leaves an output size of {} from its input of {}.",
                   geometry.pad, output[axis], input);
  }
  this->output_shape_ = output.ToInts();
}

template <typename Dtype>
void DeconvolutionLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const kernels::Filters filters = this->filters();
  kernels::Epilogue add_bias;
  add_bias.affine.shift = filters.bias;
  for (size_t i = 0; i < bottom.size(); ++i) {
    const Tensor y = kernels::ConvolveInputGradient(
        this->context(), this->geometry(), this->Batched(bottom[i]->data_tensor()), filters.weights,
        this->Batched(top[i]->dims()), this->cache());
    top[i]->set_data(ApplyEpilogue(this->context(), add_bias, y));
  }
}

template <typename Dtype>
void DeconvolutionLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                             const vector<bool>& propagate_down,
                                             const Blobs<Dtype>& bottom) {
  const Context& context = this->context();
  const kernels::Filters unbiased = {this->weight(0), Tensor()};
  for (size_t i = 0; i < bottom.size(); ++i) {
    const Tensor x = this->Batched(bottom[i]->data_tensor());
    const Tensor dy = context.Dense(this->Batched(top[i]->diff_tensor()));
    this->AddBiasGradient(dy);
    if (this->param_propagate_down(0)) {
      this->AddWeightGradient(
          0, kernels::ConvolveWeightGradient(context, this->geometry(), dy, x, this->cache()));
    }
    if (propagate_down[i]) {
      bottom[i]->set_diff(
          kernels::Convolve(context, this->geometry(), dy, unbiased, {}, this->cache()));
    }
  }
}

DOPPIO_LAYER(Deconvolution, kTuned);

}  // namespace caffe
