#include "layers/activation/dropout_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/sampling.hpp"

namespace caffe {

template <typename Dtype>
void DropoutLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const DropoutParameter& param = this->layer_param_.dropout_param();
  const float ratio = param.dropout_ratio();
  DOPPIO_REQUIRE(
      (this->phase_ == TEST && !param.sample_weights_test()) || (ratio >= 0 && ratio < 1),
      "dropout_ratio is {}, but must be at least 0 and below 1.", ratio);
}

template <typename Dtype>
void DropoutLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  // The ranks of a run have one stream, and each takes its own part of the whole batch's mask.
  const int rank = this->phase_ == TRAIN ? Caffe::solver_rank() : 0;
  mask_ = this->random().Fork().Skipped(rank * bottom[0]->dims().count());
  top[0]->set_data(Dropped(bottom[0]->data_tensor()));
}

template <typename Dtype>
void DropoutLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                       const Blobs<Dtype>& bottom) {
  if (propagate_down[0]) {
    bottom[0]->set_diff(Dropped(top[0]->diff_tensor()));
  }
}

template <typename Dtype>
Tensor DropoutLayer<Dtype>::Dropped(const Tensor& x) const {
  const DropoutParameter& param = this->layer_param_.dropout_param();
  const double ratio = param.dropout_ratio();
  if (this->phase_ == TEST && !param.sample_weights_test()) {
    return kernels::Scaled(this->context(), x, param.scale_train() ? 1 : 1 - ratio);
  }
  return kernels::Drop(this->context(), x, ratio, param.scale_train() ? 1 / (1 - ratio) : 1, mask_);
}

DOPPIO_LAYER(Dropout, kInPlace);

}  // namespace caffe
