#include "layers/loss/softmax_loss_layer.hpp"

#include <cfloat>

#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/softmax.hpp"
#include "layers/loss/labels.hpp"

namespace caffe {

template <typename Dtype>
void SoftmaxWithLossLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  axis_ =
      ClassAxis(bottom[0]->dims(), this->layer_param_.softmax_param().axis(), bottom[1]->dims());
  top[0]->Resize({});
  if (top.size() > 1) {
    top[1]->ReshapeLike(*bottom[0]);
  }
}

template <typename Dtype>
void SoftmaxWithLossLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const LossParameter& param = this->layer_param_.loss_param();
  const Shape& shape = bottom[0]->dims();
  const Tensor probabilities = kernels::Softmax(context, bottom[0]->data_tensor(), axis_);
  const kernels::SummedLoss loss = WithLabelAdvice("loss_param", [&] {
    return kernels::LabelLogLoss(context, probabilities,
                                 LabelsOf(bottom[1]->data_tensor(), axis_, param), FLT_MIN);
  });
  const Tensor divisor = LossDivisor(context, NormalizationOf(param, LossParameter::VALID),
                                     shape.count(0, axis_), shape.count(axis_ + 1), loss.count);
  top[0]->set_data(kernels::Divide(context, loss.sum, divisor));
  if (top.size() > 1) {
    top[1]->set_data(probabilities);
  }
  this->Save({probabilities, divisor});
}

template <typename Dtype>
void SoftmaxWithLossLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                               const vector<bool>& propagate_down,
                                               const Blobs<Dtype>& bottom) {
  this->RefuseTargetGradients(propagate_down);
  if (propagate_down[0]) {
    const Context& context = this->context();
    const kernels::Labels labels =
        LabelsOf(bottom[1]->data_tensor(), axis_, this->layer_param_.loss_param());
    const Tensor factor = kernels::Divide(context, top[0]->diff_tensor(), this->saved(1));
    bottom[0]->set_diff(kernels::SoftmaxLossGradient(context, this->saved(0), labels, factor));
  }
}

DOPPIO_LAYER(SoftmaxWithLoss, kTuned);

}  // namespace caffe
