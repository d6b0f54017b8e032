#include "layers/normalization/mvn_layer.hpp"

#include <algorithm>

#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"

namespace caffe {

template <typename Dtype>
void MVNLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  Shape shape = bottom[0]->dims();
  if (top[0] != bottom[0] && shape.rank() < 4) {
    shape.Append(Shape::Filled(4 - shape.rank(), 1));
  }
  const int kept = std::min(options().across_channels() ? 1 : 2, shape.rank());
  groups_ = shape.Sub(0, kept).Append(Shape::Filled(shape.rank() - kept, 1));
  group_size_ = std::max<int64_t>(shape.count(kept), 1);
  top[0]->Resize(shape);
}

template <typename Dtype>
void MVNLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  using kernels::Elementwise;
  const Context& context = this->context();
  const Tensor centred = Centred(context.Reshaped(bottom[0]->data_tensor(), top[0]->dims()));
  if (!options().normalize_variance()) {
    top[0]->set_data(centred);
    return;
  }
  const Tensor variance = Mean(kernels::Multiply(context, centred, centred));
  const Tensor deviation =
      kernels::Map(context, Elementwise(Elementwise::kPower, 1, 0, 0.5), variance);
  const Tensor divisor =
      kernels::Add(context, deviation, context.Full({}, deviation.type(), options().eps()));
  top[0]->set_data(kernels::Divide(context, centred, divisor));
  this->Save({divisor});
}

template <typename Dtype>
void MVNLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                   const Blobs<Dtype>& bottom) {
  if (!propagate_down[0]) {
    return;
  }
  const Context& context = this->context();
  const Tensor dy = top[0]->diff_tensor();
  Tensor dx = Centred(dy);
  if (options().normalize_variance()) {
    // As in Caffe, this takes y to have a variance of exactly 1, whatever eps is.
    const Tensor y = top[0]->data_tensor();
    const Tensor along_y = kernels::Multiply(context, y, Mean(kernels::Multiply(context, y, dy)));
    dx = kernels::Divide(context, kernels::Subtract(context, dx, along_y), this->saved(0));
  }
  bottom[0]->set_diff(dx);
}

template <typename Dtype>
Tensor MVNLayer<Dtype>::Mean(const Tensor& x) const {
  return kernels::Scaled(this->context(), kernels::SumTo(this->context(), x, groups_),
                         1.0 / group_size_);
}

template <typename Dtype>
Tensor MVNLayer<Dtype>::Centred(const Tensor& x) const {
  // The second time takes out what rounding left of a large mean.
  const Tensor distances = kernels::Subtract(this->context(), x, Mean(x));
  return kernels::Subtract(this->context(), distances, Mean(distances));
}

DOPPIO_LAYER(MVN, kInPlace);

}  // namespace caffe
