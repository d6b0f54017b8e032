#include "layers/shape/shuffle_channel_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void ShuffleChannelLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Shape& input = bottom[0]->dims();
  const int64_t channels = input[input.Axis(1)];
  DOPPIO_REQUIRE(groups() >= 1 && groups() <= channels && channels % groups() == 0,
                 "group is {}, but must divide its {} channels.", groups(), channels);
  top[0]->Resize(input);
  top[0]->set_type(bottom[0]->type());
}

template <typename Dtype>
void ShuffleChannelLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Tensor x = bottom[0]->tensor();
  const Tensor y = this->context().EmptyLike(x);
  for (int64_t group = 0; group < groups(); ++group) {
    Apart(y, group).CopyFrom(Together(x, group));
  }
  top[0]->set_data(y);
}

template <typename Dtype>
void ShuffleChannelLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                              const vector<bool>& propagate_down,
                                              const Blobs<Dtype>& bottom) {
  if (!propagate_down[0]) {
    return;
  }
  const Tensor dy = top[0]->diff_tensor();
  const Tensor dx = this->context().EmptyLike(dy);
  for (int64_t group = 0; group < groups(); ++group) {
    Together(dx, group).CopyFrom(Apart(dy, group));
  }
  bottom[0]->set_diff(dx);
}

template <typename Dtype>
Tensor ShuffleChannelLayer<Dtype>::Together(const Tensor& x, int64_t group) const {
  const int64_t size = x.size(1) / groups();
  return x.Slice(1, group * size, size);
}

template <typename Dtype>
Tensor ShuffleChannelLayer<Dtype>::Apart(const Tensor& y, int64_t group) const {
  return y.Every(1, group, groups(), y.size(1) / groups());
}

DOPPIO_LAYER(ShuffleChannel, kInPlace | kKeepsType);

}  // namespace caffe
