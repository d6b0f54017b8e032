#include "layers/loss/euclidean_loss_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "layers/loss/batch_mean.hpp"

namespace caffe {

template <typename Dtype>
void EuclideanLossLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  LossLayer<Dtype>::Reshape(bottom, top);
  DOPPIO_REQUIRE(bottom[0]->dims().count(1) == bottom[1]->dims().count(1),
                 "its bottoms must have as many elements in an item, but they are {} and {}.",
                 bottom[0]->dims(), bottom[1]->dims());
}

template <typename Dtype>
void EuclideanLossLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const Tensor error =
      kernels::Subtract(context, bottom[0]->data_tensor(),
                        context.Reshaped(bottom[1]->data_tensor(), bottom[0]->dims()));
  top[0]->set_data(
      BatchMean(context, kernels::Multiply(context, error, error), error.size(0), 0.5));
  this->Save({error});
}

template <typename Dtype>
void EuclideanLossLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                             const vector<bool>& propagate_down,
                                             const Blobs<Dtype>& bottom) {
  for (const int i : {0, 1}) {
    if (propagate_down[i]) {
      bottom[i]->set_diff(BatchMeanGradient(this->context(), this->saved(0), top[0]->diff_tensor(),
                                            bottom[i]->shape(0), i == 0 ? 1 : -1));
    }
  }
}

DOPPIO_LAYER(EuclideanLoss, 0);

}  // namespace caffe
