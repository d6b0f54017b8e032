#include "layers/shape/permute_layer.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void PermuteLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const auto& given = this->layer_param_.permute_param().order();
  const Shape& input = bottom[0]->dims();
  const auto is_placed = [&](int64_t axis) {
    return std::count(order_.begin(), order_.end(), axis) > 0;
  };
  order_ = Shape();
  for (const int64_t axis : given) {
    DOPPIO_REQUIRE(axis < input.rank() && !is_placed(axis),
                   "order is ({}), but must name different axes of its bottom of {}.",
                   fmt::join(given, ", "), input);
    order_.Append(axis);
  }
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!is_placed(axis)) {
      order_.Append(axis);
    }
  }
  Shape output;
  for (const int64_t axis : order_) {
    output.Append(input[axis]);
  }
  top[0]->Resize(output);
  top[0]->set_type(bottom[0]->type());
}

template <typename Dtype>
void PermuteLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  top[0]->set_data(bottom[0]->tensor().Permute(order_));
}

template <typename Dtype>
void PermuteLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                       const Blobs<Dtype>& bottom) {
  if (propagate_down[0]) {
    Shape inverse = order_;
    for (int axis = 0; axis < order_.rank(); ++axis) {
      inverse[order_[axis]] = axis;
    }
    bottom[0]->set_diff(top[0]->diff_tensor().Permute(inverse));
  }
}

DOPPIO_LAYER(Permute, kKeepsType);

}  // namespace caffe
