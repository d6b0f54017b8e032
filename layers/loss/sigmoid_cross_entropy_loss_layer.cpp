#include "layers/loss/sigmoid_cross_entropy_loss_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "layers/loss/labels.hpp"
#include "layers/loss/soft_targets.hpp"

namespace caffe {

template <typename Dtype>
void SigmoidCrossEntropyLossLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom,
                                                  const Blobs<Dtype>& top) {
  LossLayer<Dtype>::Reshape(bottom, top);
  RefuseSoftTargets(this->layer_param_.loss_param());
  DOPPIO_REQUIRE(bottom[0]->dims().count() == bottom[1]->dims().count(),
                 "it needs one target for each score, but the scores are {} and the targets {}.",
                 bottom[0]->dims(), bottom[1]->dims());
}

template <typename Dtype>
void SigmoidCrossEntropyLossLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom,
                                                      const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const Shape& shape = bottom[0]->dims();
  const kernels::SummedLoss loss = WithLabelAdvice("loss_param", [&] {
    return kernels::SigmoidLoss(context, bottom[0]->data_tensor(), TargetsIn(bottom));
  });
  const auto mode = NormalizationOf(this->layer_param_.loss_param(), LossParameter::BATCH_SIZE);
  const Tensor divisor = LossDivisor(context, mode, shape[0], shape.count(1), loss.count);
  top[0]->set_data(kernels::Divide(context, loss.sum, divisor));
  this->Save({divisor});
}

template <typename Dtype>
void SigmoidCrossEntropyLossLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                                       const vector<bool>& propagate_down,
                                                       const Blobs<Dtype>& bottom) {
  this->RefuseTargetGradients(propagate_down);
  if (propagate_down[0]) {
    const Context& context = this->context();
    const Tensor factor = kernels::Divide(context, top[0]->diff_tensor(), this->saved(0));
    bottom[0]->set_diff(
        kernels::SigmoidLossGradient(context, bottom[0]->data_tensor(), TargetsIn(bottom), factor));
  }
}

template <typename Dtype>
kernels::Targets SigmoidCrossEntropyLossLayer<Dtype>::TargetsIn(const Blobs<Dtype>& bottom) const {
  const LossParameter& param = this->layer_param_.loss_param();
  return {this->context().Reshaped(bottom[1]->data_tensor(), bottom[0]->dims()),
          param.has_ignore_label(), param.ignore_label()};
}

DOPPIO_LAYER(SigmoidCrossEntropyLoss, 0);

}  // namespace caffe
