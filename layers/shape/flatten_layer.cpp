#include "layers/shape/flatten_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void FlattenLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const FlattenParameter& param = this->layer_param_.flatten_param();
  const Shape& input = bottom[0]->dims();
  const int first = input.Axis(param.axis());
  const int end = input.Axis(param.end_axis()) + 1;
  DOPPIO_REQUIRE(first <= end, "end_axis {} comes before axis {} in its bottom of {}.",
                 param.end_axis(), param.axis(), input);
  top[0]->Resize(input.Sub(0, first).Append(input.count(first, end)).Append(input.Sub(end)));
  top[0]->set_type(bottom[0]->type());
}

DOPPIO_LAYER(Flatten, kView | kKeepsType);

}  // namespace caffe
