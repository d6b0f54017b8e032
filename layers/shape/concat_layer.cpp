#include "layers/shape/concat_layer.hpp"

#include <algorithm>
#include <climits>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe {

template <typename Dtype>
void ConcatLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const ConcatParameter& param = this->layer_param_.concat_param();
  DOPPIO_REQUIRE(!param.has_axis() || !param.has_concat_dim(),
                 "it has both axis and concat_dim. Use axis.");
  const Shape& first = bottom[0]->dims();
  axis_ = first.Axis(param.has_concat_dim() ? std::min<int64_t>(param.concat_dim(), INT_MAX)
                                            : param.axis());
  int64_t length = 0;
  ElementType type = bottom[0]->type();
  for (size_t i = 0; i < bottom.size(); ++i) {
    const Shape& part = bottom[i]->dims();
    DOPPIO_REQUIRE(
        part.rank() == first.rank() && part.With(axis_, first[axis_]) == first,
        "its bottoms may differ only in axis {}, but the first is {} and number {} is {}.", axis_,
        first, i + 1, part);
    length += part[axis_];
    type = bottom[i]->type() == type ? type : ElementTypeOf<Dtype>();
  }
  top[0]->Resize(first.With(axis_, length));
  top[0]->set_type(type);
}

template <typename Dtype>
void ConcatLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  vector<Tensor> parts;
  for (const Blob<Dtype>* part : bottom) {
    parts.push_back(part->type() == top[0]->type() ? part->tensor() : part->data_tensor());
  }
  top[0]->set_data(kernels::Concatenate(this->context(), parts, axis_));
}

template <typename Dtype>
void ConcatLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                      const Blobs<Dtype>& bottom) {
  const Tensor dy = top[0]->diff_tensor();
  int64_t start = 0;
  for (size_t i = 0; i < bottom.size(); ++i) {
    if (propagate_down[i]) {
      bottom[i]->set_diff(dy.Slice(axis_, start, bottom[i]->shape(axis_)));
    }
    start += bottom[i]->shape(axis_);
  }
}

DOPPIO_LAYER(Concat, kKeepsType);

}  // namespace caffe
