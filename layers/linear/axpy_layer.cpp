#include "layers/linear/axpy_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe {

template <typename Dtype>
void AxpyLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Shape& a = bottom[0]->dims();
  const Shape& x = bottom[1]->dims();
  DOPPIO_REQUIRE(bottom[2]->dims() == x,
                 "its second and third bottoms must have one shape, not {} and {}.", x,
                 bottom[2]->dims());
  factor_shape_ = Shape::Filled(x.rank(), 1);
  for (int axis = 0; axis < a.rank(); ++axis) {
    DOPPIO_REQUIRE(axis < x.rank() && (a[axis] == 1 || a[axis] == x[axis]),
                   "its first bottom, the factor, is {}, which does not fit its second, of {}.", a,
                   x);
    factor_shape_[axis] = a[axis];
  }
  top[0]->Resize(x);
}

template <typename Dtype>
void AxpyLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const Tensor a = context.Reshaped(bottom[0]->data_tensor(), factor_shape_);
  const Tensor product = kernels::Multiply(context, bottom[1]->data_tensor(), a);
  top[0]->set_data(kernels::Add(context, product, bottom[2]->data_tensor()));
}

template <typename Dtype>
void AxpyLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                    const Blobs<Dtype>& bottom) {
  const Context& context = this->context();
  const Tensor dy = top[0]->diff_tensor();
  if (propagate_down[2]) {
    bottom[2]->set_diff(dy);
  }
  if (propagate_down[0]) {
    const Tensor terms = kernels::Multiply(context, dy, bottom[1]->data_tensor());
    bottom[0]->set_diff(kernels::SumTo(context, terms, factor_shape_));
  }
  if (propagate_down[1]) {
    const Tensor a = context.Reshaped(bottom[0]->data_tensor(), factor_shape_);
    bottom[1]->set_diff(kernels::Multiply(context, dy, a));
  }
}

DOPPIO_LAYER(Axpy, kTuned);

}  // namespace caffe
