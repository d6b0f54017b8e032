#include "layers/loss/multinomial_logistic_loss_layer.hpp"

#include <cmath>

#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"
#include "layers/loss/batch_mean.hpp"
#include "layers/loss/labels.hpp"

namespace caffe {

template <typename Dtype>
void MultinomialLogisticLossLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom,
                                                  const Blobs<Dtype>& top) {
  matrix_ = ScoreMatrixShape(bottom[0]->dims(), bottom[1]->dims());
  top[0]->Resize({});
}

template <typename Dtype>
void MultinomialLogisticLossLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom,
                                                      const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const kernels::SummedLoss loss =
      kernels::LabelLogLoss(context, context.Reshaped(bottom[0]->data_tensor(), matrix_),
                            LabelsOfRows(bottom[1]->data_tensor()), kLOG_THRESHOLD);
  top[0]->set_data(BatchMean(context, loss.sum, matrix_[0]));
}

template <typename Dtype>
void MultinomialLogisticLossLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                                       const vector<bool>& propagate_down,
                                                       const Blobs<Dtype>& bottom) {
  using kernels::Elementwise;
  this->RefuseTargetGradients(propagate_down);
  if (propagate_down[0]) {
    const Context& context = this->context();
    const Tensor is_label =
        kernels::OneHot(context, LabelsOfRows(bottom[1]->data_tensor()), matrix_);
    const Tensor probabilities =
        kernels::Map(context, Elementwise(Elementwise::kClip, kLOG_THRESHOLD, HUGE_VAL),
                     context.Reshaped(bottom[0]->data_tensor(), matrix_));
    bottom[0]->set_diff(BatchMeanGradient(context,
                                          kernels::Divide(context, is_label, probabilities),
                                          top[0]->diff_tensor(), matrix_[0], -1));
  }
}

DOPPIO_LAYER(MultinomialLogisticLoss, 0);

}  // namespace caffe
