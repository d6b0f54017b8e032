#include "layers/loss/softmax_loss_layer.hpp"

#include <cfloat>

#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/softmax.hpp"
#include "layers/loss/labels.hpp"
#include "layers/loss/soft_targets.hpp"

namespace caffe {

template <typename Dtype>
void SoftmaxWithLossLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  axis_ =
      ClassAxis(bottom[0]->dims(), this->layer_param_.softmax_param().axis(), bottom[1]->dims());
  CheckSoftTargets(this->layer_param_.loss_param(), bottom[0]->dims()[axis_]);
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
  const kernels::Labels labels = LabelsOf(bottom[1]->data_tensor(), axis_, param);
  SoftTargets soft;
  const kernels::SummedLoss loss = WithLabelAdvice("loss_param", [&] {
    if (!HasSoftTargets(param)) {
      return kernels::LabelLogLoss(context, probabilities, labels, FLT_MIN);
    }
    soft = SoftTargetsOf(context, param, labels, shape);
    return kernels::SummedLoss{SoftLogLoss(context, probabilities, soft.weights), soft.total};
  });
  const LossParameter::NormalizationMode mode = NormalizationOf(param, LossParameter::VALID);
  const Tensor divisor =
      soft.total.defined() && mode == LossParameter::VALID
          ? soft.total
          : LossDivisor(context, mode, shape.count(0, axis_), shape.count(axis_ + 1), loss.count);
  top[0]->set_data(kernels::Divide(context, loss.sum, divisor));
  if (top.size() > 1) {
    top[1]->set_data(probabilities);
  }
  this->Save({probabilities, divisor, soft.weights});
}

template <typename Dtype>
void SoftmaxWithLossLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                               const vector<bool>& propagate_down,
                                               const Blobs<Dtype>& bottom) {
  this->RefuseTargetGradients(propagate_down);
  if (!propagate_down[0]) {
    return;
  }
  const Context& context = this->context();
  const LossParameter& param = this->layer_param_.loss_param();
  const Tensor factor = kernels::Divide(context, top[0]->diff_tensor(), this->saved(1));
  if (HasSoftTargets(param)) {
    const Tensor gradient = SoftLogLossGradient(context, this->saved(0), this->saved(2), axis_);
    bottom[0]->set_diff(kernels::Multiply(context, gradient, factor));
    return;
  }
  const kernels::Labels labels = LabelsOf(bottom[1]->data_tensor(), axis_, param);
  bottom[0]->set_diff(kernels::SoftmaxLossGradient(context, this->saved(0), labels, factor));
}

DOPPIO_LAYER(SoftmaxWithLoss, kTuned);

}  // namespace caffe
