// What subclasses written for Caffe call: one image at a time, on row-major memory.
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "layers/vision/base_convolution_layer.hpp"

namespace caffe {

template <typename Dtype>
class BaseConvolutionLayer<Dtype>::RawPointerMethods {
 public:
  // The pointers are to the memory of `device`, or for null of the host.
  RawPointerMethods(BaseConvolutionLayer* layer, Device* device)
      : layer_(*layer),
        context_(device == layer->context().device()
                     ? layer->context()
                     : Caffe::context(ElementTypeOf<Dtype>(), device)) {}

  void Forward(const Dtype* input, const Dtype* weights, Dtype* output) const {
    Output(output).CopyFrom(kernels::Convolve(context_, layer_.geometry_, Input(input),
                                              {Weights(weights), Tensor()}, {}));
  }

  void AddBias(Dtype* top, const Dtype* bias) const {
    const Tensor y = Image(top, /*of_top=*/true);
    AddTo(y, Over(bias, kernels::PerChannel(y.shape())));
  }

  void Backward(const Dtype* output_diff, const Dtype* weights, Dtype* input_diff) const {
    const Tensor dx = Input(input_diff);
    dx.CopyFrom(kernels::ConvolveInputGradient(context_, layer_.geometry_, Output(output_diff),
                                               Weights(weights), dx.shape(), {}));
  }

  void AddWeightGradient(const Dtype* input, const Dtype* output_diff, Dtype* weights_diff) const {
    AddTo(Weights(weights_diff),
          kernels::ConvolveWeightGradient(context_, layer_.geometry_, Input(input),
                                          Output(output_diff)));
  }

  void AddBiasGradient(Dtype* bias_diff, const Dtype* top_diff) const {
    const Tensor dy = Image(top_diff, /*of_top=*/true);
    const Shape channels = kernels::PerChannel(dy.shape());
    AddTo(Over(bias_diff, channels), kernels::SumTo(context_, dy, channels));
  }

 private:
  Tensor Over(const Dtype* memory, const Shape& shape) const {
    return Tensor::Borrow(const_cast<Dtype*>(memory), shape, ElementTypeOf<Dtype>())
        .BorrowedFrom(context_.device());
  }
  Tensor Image(const Dtype* memory, bool of_top) const {
    return Over(memory, layer_.Batched(of_top ? layer_.top_dims_ : layer_.bottom_dims_).With(0, 1));
  }
  Tensor Input(const Dtype* memory) const { return Image(memory, layer_.transposed_); }
  Tensor Output(const Dtype* memory) const { return Image(memory, !layer_.transposed_); }
  Tensor Weights(const Dtype* memory) const { return Over(memory, layer_.blobs_[0]->dims()); }

  void AddTo(const Tensor& sum, const Tensor& term) const {
    sum.CopyFrom(kernels::Add(context_, sum, term));
  }

  BaseConvolutionLayer& layer_;
  const Context& context_;
};

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::forward_cpu_gemm(const Dtype* input, const Dtype* weights,
                                                   Dtype* output, bool skip_im2col) {
  RawPointerMethods(this, nullptr).Forward(input, weights, output);
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::forward_cpu_bias(Dtype* output, const Dtype* bias) {
  RawPointerMethods(this, nullptr).AddBias(output, bias);
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::backward_cpu_gemm(const Dtype* output_diff, const Dtype* weights,
                                                    Dtype* input_diff) {
  RawPointerMethods(this, nullptr).Backward(output_diff, weights, input_diff);
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::weight_cpu_gemm(const Dtype* input, const Dtype* output_diff,
                                                  Dtype* weights_diff) {
  RawPointerMethods(this, nullptr).AddWeightGradient(input, output_diff, weights_diff);
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::backward_cpu_bias(Dtype* bias_diff, const Dtype* top_diff) {
  RawPointerMethods(this, nullptr).AddBiasGradient(bias_diff, top_diff);
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::forward_gpu_gemm(const Dtype* input, const Dtype* weights,
                                                   Dtype* output, bool skip_im2col) {
  RawPointerMethods(this, this->context().device()).Forward(input, weights, output);
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::forward_gpu_bias(Dtype* output, const Dtype* bias) {
  RawPointerMethods(this, this->context().device()).AddBias(output, bias);
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::backward_gpu_gemm(const Dtype* output_diff, const Dtype* weights,
                                                    Dtype* input_diff) {
  RawPointerMethods(this, this->context().device()).Backward(output_diff, weights, input_diff);
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::weight_gpu_gemm(const Dtype* input, const Dtype* output_diff,
                                                  Dtype* weights_diff) {
  RawPointerMethods(this, this->context().device())
      .AddWeightGradient(input, output_diff, weights_diff);
}

template <typename Dtype>
void BaseConvolutionLayer<Dtype>::backward_gpu_bias(Dtype* bias_diff, const Dtype* top_diff) {
  RawPointerMethods(this, this->context().device()).AddBiasGradient(bias_diff, top_diff);
}

// Its other members are in base_convolution_layer.cpp, which comes before this in their unit.
DOPPIO_INSTANTIATE(BaseConvolutionLayer);

}  // namespace caffe
