#include "layers/normalization/softmax_layer.hpp"

#include "framework/registry.hpp"
#include "kernels/softmax.hpp"

namespace caffe {

template <typename Dtype>
void SoftmaxLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  axis_ = bottom[0]->CanonicalAxisIndex(this->layer_param_.softmax_param().axis());
  top[0]->ReshapeLike(*bottom[0]);
}

template <typename Dtype>
void SoftmaxLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  top[0]->set_data(kernels::Softmax(this->context(), bottom[0]->data_tensor(), axis_));
}

template <typename Dtype>
void SoftmaxLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                       const Blobs<Dtype>& bottom) {
  if (propagate_down[0]) {
    bottom[0]->set_diff(kernels::SoftmaxGradient(this->context(), top[0]->data_tensor(),
                                                 top[0]->diff_tensor(), axis_));
  }
}

DOPPIO_LAYER(Softmax, kInPlace | kTuned);

}  // namespace caffe
