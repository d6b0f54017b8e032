#include "layers/linear/inner_product_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/convolution.hpp"

namespace caffe {

template <typename Dtype>
void InnerProductLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const int64_t outputs = options().num_output();
  DOPPIO_REQUIRE(outputs >= 1, "num_output is 0, but must be at least 1.");
  inputs_ = bottom[0]->dims().count(bottom[0]->CanonicalAxisIndex(options().axis()));
  const Shape shape = options().transpose() ? Shape{inputs_, outputs} : Shape{outputs, inputs_};
  vector<WeightSpec> weights = {{shape, options().weight_filler()}};
  if (options().bias_term()) {
    weights.push_back({{outputs}, options().bias_filler()});
  }
  this->DeclareWeights(weights);
}

template <typename Dtype>
void InnerProductLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Shape& input = bottom[0]->dims();
  const int axis = input.Axis(options().axis());
  DOPPIO_REQUIRE(input.count(axis) == inputs_,
                 "its weights are for {} inputs, but its bottom of {} has {}.", inputs_, input,
                 input.count(axis));
  rows_ = input.count(0, axis);
  top[0]->Resize(input.Sub(0, axis).Append(options().num_output()));
}

template <typename Dtype>
void InnerProductLayer<Dtype>::ForwardFused(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top,
                                            const kernels::Epilogue& epilogue) {
  const Context& context = this->context();
  const Tensor x = context.Reshaped(bottom[0]->data_tensor(), {rows_, inputs_});
  const Tensor bias = options().bias_term() ? this->weight(1) : Tensor();
  const auto prepared =
      this->for_backward() || options().transpose() ? nullptr : this->blobs_[0]->data()->prepared();
  if (prepared != nullptr && prepared->shape() == this->blobs_[0]->dims()) {
    kernels::KernelCache unused;  // This is a convolution with no spatial axes.
    top[0]->set_data(
        kernels::Convolve(context, {}, x, {Tensor(), bias, prepared}, epilogue, &unused));
    return;
  }
  kernels::Epilogue finish = epilogue;
  finish.affine = kernels::Compose(context, {Tensor(), bias}, epilogue.affine);
  top[0]->set_data(ApplyEpilogue(context, finish, kernels::MatMul(context, x, Matrix())));
}

template <typename Dtype>
void InnerProductLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                            const vector<bool>& propagate_down,
                                            const Blobs<Dtype>& bottom) {
  const Context& context = this->context();
  const Tensor dy = context.Reshaped(top[0]->diff_tensor(), {rows_, options().num_output()});
  if (this->param_propagate_down(0)) {
    const Tensor x = context.Reshaped(bottom[0]->data_tensor(), {rows_, inputs_});
    const Tensor& by_row = options().transpose() ? x : dy;
    const Tensor& by_column = options().transpose() ? dy : x;
    this->blobs_[0]->diff()->AddProduct(context, {by_row.Transposed(), by_column});
  }
  if (options().bias_term() && this->param_propagate_down(1)) {
    this->AddWeightGradient(1, kernels::SumTo(context, dy, {dy.size(1)}));
  }
  if (propagate_down[0]) {
    const Tensor dx = kernels::MatMul(context, dy, Matrix().Transposed());
    bottom[0]->set_diff(dx.Reshape(bottom[0]->dims()));
  }
}

template <typename Dtype>
Tensor InnerProductLayer<Dtype>::Matrix() const {
  return options().transpose() ? this->weight(0) : this->weight(0).Transposed();
}

DOPPIO_LAYER(InnerProduct, kTuned);

}  // namespace caffe
