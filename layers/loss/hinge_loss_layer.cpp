#include "layers/loss/hinge_loss_layer.hpp"

#include <cmath>

#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"
#include "layers/loss/batch_mean.hpp"
#include "layers/loss/labels.hpp"

namespace caffe {

template <typename Dtype>
void HingeLossLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  matrix_ = ScoreMatrixShape(bottom[0]->dims(), bottom[1]->dims());
  top[0]->Resize({});
}

template <typename Dtype>
void HingeLossLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  using kernels::Elementwise;
  const Context& context = this->context();
  const Tensor scores = context.Reshaped(bottom[0]->data_tensor(), matrix_);
  const Tensor one = context.Full({}, scores.type(), 1);
  const Tensor is_label = kernels::OneHot(context, LabelsOfRows(bottom[1]->data_tensor()), matrix_);
  const Tensor signs = kernels::WeightedSum(context, 1, one, -2, is_label);
  const Tensor violations =
      kernels::Map(context, Elementwise(Elementwise::kClip, 0, HUGE_VAL),
                   kernels::Add(context, one, kernels::Multiply(context, signs, scores)));
  const Tensor terms = squared() ? kernels::Multiply(context, violations, violations) : violations;
  top[0]->set_data(BatchMean(context, terms, matrix_[0]));
  this->Save({signs, violations});
}

template <typename Dtype>
void HingeLossLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                         const vector<bool>& propagate_down,
                                         const Blobs<Dtype>& bottom) {
  using kernels::Elementwise;
  this->RefuseTargetGradients(propagate_down);
  if (propagate_down[0]) {
    const Context& context = this->context();
    const Tensor& violations = this->saved(1);
    const Tensor slopes = squared()
                              ? kernels::Scaled(context, violations, 2)
                              : kernels::Map(context, Elementwise(Elementwise::kStep), violations);
    bottom[0]->set_diff(BatchMeanGradient(context,
                                          kernels::Multiply(context, this->saved(0), slopes),
                                          top[0]->diff_tensor(), matrix_[0]));
  }
}

DOPPIO_LAYER(HingeLoss, 0);

}  // namespace caffe
