#include "layers/shape/argmax_layer.hpp"

#include <algorithm>
#include <climits>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/indexing.hpp"

namespace caffe {

template <typename Dtype>
void ArgMaxLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const ArgMaxParameter& param = this->layer_param_.argmax_param();
  const Shape& input = bottom[0]->dims();
  const int64_t top_k = param.top_k();
  Shape output;
  if (param.has_axis()) {
    const int axis = input.Axis(param.axis());
    searched_ = input.Around(axis);
    output = input.With(axis, top_k);
  } else {
    searched_ = {bottom[0]->shape(0), input.count(1), 1};
    output = {input[0], param.out_max_val() ? 2 : 1, top_k};
    output.Append(Shape::Filled(std::max(input.rank() - 3, 0), 1));
  }
  DOPPIO_REQUIRE(top_k >= 1 && top_k <= searched_[1],
                 "top_k is {}, but must be from 1 to the {} elements that it searches in {}.",
                 top_k, searched_[1], input);
  DOPPIO_REQUIRE(searched_[1] <= INT_MAX, "an item of {} is too large to search.", input);
  top[0]->Resize(output);
}

template <typename Dtype>
void ArgMaxLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const ArgMaxParameter& param = this->layer_param_.argmax_param();
  const Context& context = this->context();
  const kernels::Maximum best = kernels::TopK(
      context, context.Reshaped(bottom[0]->data_tensor(), searched_), 1, param.top_k());
  if (!param.out_max_val()) {
    top[0]->set_data(best.choice);
  } else if (param.has_axis()) {
    top[0]->set_data(best.value);
  } else {
    top[0]->set_data(
        kernels::Concatenate(context, {best.choice.To(best.value.type()), best.value}, 1));
  }
}

DOPPIO_LAYER(ArgMax, kNoGradient);

}  // namespace caffe
