#include "layers/linear/reduction_layer.hpp"

#include <algorithm>

#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"

namespace caffe {
namespace {

// What ASUM or SUMSQ adds up.
kernels::Elementwise ReductionTerm(const ReductionParameter& param) {
  using kernels::Elementwise;
  return param.operation() == ReductionParameter::ASUM ? Elementwise(Elementwise::kAbs)
                                                       : Elementwise(Elementwise::kPower, 1, 0, 2);
}

}  // namespace

template <typename Dtype>
void ReductionLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Shape& input = bottom[0]->dims();
  const int axis = input.Axis(options().axis());
  reduced_ = input.Sub(0, axis).Append(Shape::Filled(input.rank() - axis, 1));
  factor_ = options().coeff();
  if (options().operation() == ReductionParameter::MEAN) {
    factor_ /= std::max<int64_t>(input.count(axis), 1);
  }
  top[0]->Resize(input.Sub(0, axis));
}

template <typename Dtype>
void ReductionLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const Tensor x = bottom[0]->data_tensor();
  const Tensor terms = linear() ? x : kernels::Map(context, ReductionTerm(options()), x);
  top[0]->set_data(kernels::Scaled(context, kernels::SumTo(context, terms, reduced_), factor_));
}

template <typename Dtype>
void ReductionLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                         const vector<bool>& propagate_down,
                                         const Blobs<Dtype>& bottom) {
  if (propagate_down[0]) {
    const Context& context = this->context();
    const Tensor dy = context.Reshaped(top[0]->diff_tensor(), reduced_);
    const Tensor spread = kernels::Scaled(context, dy, factor_).Broadcast(bottom[0]->dims());
    bottom[0]->set_diff(linear() ? spread
                                 : kernels::MapGradient(context, ReductionTerm(options()),
                                                        bottom[0]->data_tensor(), spread));
  }
}

DOPPIO_LAYER(Reduction, 0);

}  // namespace caffe
