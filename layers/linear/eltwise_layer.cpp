#include "layers/linear/eltwise_layer.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe {

template <typename Dtype>
void EltwiseLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const size_t coefficients = this->layer_param_.eltwise_param().coeff_size();
  DOPPIO_REQUIRE(coefficients == 0 || coefficients == bottom.size(),
                 "it has {} coeff for {} bottoms. Give one for each, or none.", coefficients,
                 bottom.size());
  DOPPIO_REQUIRE(coefficients == 0 || operation() != EltwiseParameter::PROD,
                 "coeff is for SUM, not for PROD.");
}

template <typename Dtype>
void EltwiseLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  Shape output = bottom[0]->dims();
  for (size_t i = 1; i < bottom.size(); ++i) {
    DOPPIO_REQUIRE(
        bottom[i]->num_axes() == bottom[0]->num_axes() ||
            this->layer_param_.eltwise_param().broadcast(),
        "its bottoms of {} and {} differ in their number of axes. Reshape one to match the other, "
        "or set `broadcast: true` in eltwise_param to line up their last axes, as NumPy does.",
        bottom[0]->dims(), bottom[i]->dims());
    if (bottom[i]->dims() != output) {
      output = At(fmt::format("bottom number {}", i + 1),
                  [&] { return BroadcastShapes(output, bottom[i]->dims()); });
    }
  }
  DOPPIO_REQUIRE(std::count(bottom.begin(), bottom.end(), top[0]) == 0 || output == top[0]->dims(),
                 "it cannot run in place, as it turns {} into {}. Give its top a new name.",
                 top[0]->dims(), output);
  top[0]->Resize(output);
}

template <typename Dtype>
bool EltwiseLayer<Dtype>::IsPlainSum() const {
  const auto& coefficients = this->layer_param_.eltwise_param().coeff();
  return operation() == EltwiseParameter::SUM &&
         std::count(coefficients.begin(), coefficients.end(), 1) == coefficients.size();
}

template <typename Dtype>
void EltwiseLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  vector<Tensor> xs = DataTensors(bottom);
  if (operation() == EltwiseParameter::MAX) {
    for (Tensor& x : xs) {
      x = x.Broadcast(top[0]->dims());
    }
    const kernels::Maximum largest = kernels::Largest(context, xs);
    top[0]->set_data(largest.value);
    this->Save({largest.choice});
    return;
  }
  Tensor y = xs[0];
  for (size_t i = 1; i < xs.size(); ++i) {
    y = operation() == EltwiseParameter::PROD
            ? kernels::Multiply(context, y, xs[i])
            : kernels::WeightedSum(context, i == 1 ? coefficient(0) : 1, y, coefficient(i), xs[i]);
  }
  top[0]->set_data(y);
}

template <typename Dtype>
void EltwiseLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                       const Blobs<Dtype>& bottom) {
  const Tensor dy = top[0]->diff_tensor();
  // The first bottom last: in place, its diff may be dy's memory.
  for (int i = static_cast<int>(bottom.size()) - 1; i >= 0; --i) {
    if (propagate_down[i]) {
      bottom[i]->set_diff(
          kernels::SumTo(this->context(), Gradient(bottom, i, dy), bottom[i]->dims()));
    }
  }
}

template <typename Dtype>
double EltwiseLayer<Dtype>::coefficient(int bottom_index) const {
  const EltwiseParameter& param = this->layer_param_.eltwise_param();
  return param.coeff().empty() ? 1 : param.coeff(bottom_index);
}

template <typename Dtype>
Tensor EltwiseLayer<Dtype>::Gradient(const Blobs<Dtype>& bottom, int index, Tensor dy) const {
  if (operation() == EltwiseParameter::SUM) {
    return kernels::Scaled(this->context(), dy, coefficient(index));
  }
  if (operation() == EltwiseParameter::MAX) {
    return kernels::WhereChosen(this->context(), dy, this->saved(0), index);
  }
  // Whatever stable_prod_grad says: dividing the product instead would only add NaNs at zeros.
  for (int other = 0; other < static_cast<int>(bottom.size()); ++other) {
    if (other != index) {
      dy = kernels::Multiply(this->context(), dy, bottom[other]->data_tensor());
    }
  }
  return dy;
}

DOPPIO_LAYER(Eltwise, kInPlace);

}  // namespace caffe
