#include "layers/activation/elementwise_layer.hpp"

#include "framework/registry.hpp"
#include "kernels/elementwise.hpp"

namespace caffe {

template <typename Dtype>
void ElementwiseLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  top[0]->set_data(kernels::Map(this->context(), function(), bottom[0]->data_tensor()));
}

template <typename Dtype>
void ElementwiseLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                           const vector<bool>& propagate_down,
                                           const Blobs<Dtype>& bottom) {
  if (propagate_down[0]) {
    const kernels::Elementwise f = function();
    const Tensor at = (f.DerivesFromOutput() ? top : bottom)[0]->data_tensor();
    bottom[0]->set_diff(kernels::MapGradient(this->context(), f, at, top[0]->diff_tensor()));
  }
}

DOPPIO_INSTANTIATE(ElementwiseLayer);

}  // namespace caffe
