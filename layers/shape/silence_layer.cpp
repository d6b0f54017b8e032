#include "layers/shape/silence_layer.hpp"

#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void SilenceLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                       const Blobs<Dtype>& bottom) {
  for (size_t i = 0; i < bottom.size(); ++i) {
    if (propagate_down[i]) {
      bottom[i]->diff()->Clear();
    }
  }
}

DOPPIO_LAYER(Silence, 0);

}  // namespace caffe
