#include "layers/shape/split_layer.hpp"

#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "layers/shape/view_layer.hpp"

namespace caffe {

template <typename Dtype>
void SplitLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  for (Blob<Dtype>* blob : top) {
    blob->ReshapeLike(*bottom[0]);
    blob->set_type(bottom[0]->type());
  }
}

template <typename Dtype>
void SplitLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  for (Blob<Dtype>* blob : top) {
    ShowIn(this->context(), *bottom[0], blob);
  }
}

template <typename Dtype>
void SplitLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                     const Blobs<Dtype>& bottom) {
  if (!propagate_down[0]) {
    return;
  }
  Tensor sum;
  for (const Blob<Dtype>* blob : top) {
    if (!blob->diff()->known_zero()) {
      sum = sum.defined() ? kernels::Add(this->context(), sum, blob->diff_tensor())
                          : blob->diff_tensor();
    }
  }
  sum.defined() ? bottom[0]->set_diff(sum) : bottom[0]->diff()->Clear();
}

DOPPIO_LAYER(Split, kView | kKeepsType);

}  // namespace caffe
