#include "layers/data/input_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void InputLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const auto& shapes = this->layer_param_.input_param().shape();
  const size_t given = shapes.size();
  DOPPIO_REQUIRE(given <= 1 || given == top.size(),
                 "it has {} shapes for {} tops. Give one for each, one for all, or none.", given,
                 top.size());
  for (size_t i = 0; i < top.size() && given > 0; ++i) {
    top[i]->Reshape(shapes[given == 1 ? 0 : i]);
  }
}

DOPPIO_LAYER(Input, kNoGradient);

}  // namespace caffe
