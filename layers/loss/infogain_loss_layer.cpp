#include "layers/loss/infogain_loss_layer.hpp"

#include <cmath>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "io/binary_proto.hpp"
#include "io/blob_proto.hpp"
#include "io/file.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/softmax.hpp"
#include "layers/loss/labels.hpp"
#include "layers/loss/soft_targets.hpp"

namespace caffe {

template <typename Dtype>
void InfogainLossLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  LossLayer<Dtype>::LayerSetUp(bottom, top);
  RefuseSoftTargets(this->layer_param_.loss_param());
  if (bottom.size() < 3) {
    const InfogainLossParameter& param = this->layer_param_.infogain_loss_param();
    DOPPIO_REQUIRE(param.has_source(),
                   "it has no matrix. Give one as a third bottom, or name its file in source.");
    BlobProto matrix;
    ReadBinaryProto(FindFile(param.source(), this->layer_param_.source_location().file()), &matrix);
    stored_matrix_ = At(param.source(), [&] { return DataOf(matrix).To(ElementTypeOf<Dtype>()); });
  }
}

template <typename Dtype>
void InfogainLossLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  axis_ = ClassAxis(bottom[0]->dims(), this->layer_param_.infogain_loss_param().axis(),
                    bottom[1]->dims());
  const int64_t classes = bottom[0]->shape(axis_);
  const Shape& matrix = bottom.size() > 2 ? bottom[2]->dims() : stored_matrix_.shape();
  DOPPIO_REQUIRE(matrix.count() == classes * classes,
                 "{0} classes need a matrix of {0} x {0}, but it is {1}.", classes, matrix);
  top[0]->Resize({});
  if (top.size() > 1) {
    top[1]->ReshapeLike(*bottom[0]);
  }
}

template <typename Dtype>
void InfogainLossLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  using kernels::Elementwise;
  const Context& context = this->context();
  const LossParameter& param = this->layer_param_.loss_param();
  const Shape shape = bottom[0]->dims().Around(axis_);
  const Tensor probabilities =
      kernels::Softmax(context, context.Reshaped(bottom[0]->data_tensor(), shape), 1);
  const Tensor is_label = WithLabelAdvice("loss_param", [&] {
    return kernels::OneHot(context, LabelsOf(bottom[1]->data_tensor(), 1, param),
                           {shape[0] * shape[2], shape[1]});
  });
  const Tensor matrix = context.Reshaped(
      bottom.size() > 2 ? bottom[2]->data_tensor() : stored_matrix_, {shape[1], shape[1]});
  const Tensor gains = kernels::MatMul(context, is_label, matrix)
                           .Reshape({shape[0], shape[2], shape[1]})
                           .Permute({0, 2, 1});
  const Tensor surprises =
      kernels::Map(context, Elementwise(Elementwise::kLog, 1, 0, -1),
                   kernels::Map(context, Elementwise(Elementwise::kClip, kLOG_THRESHOLD, HUGE_VAL),
                                probabilities));
  const Tensor sum = kernels::SumTo(context, kernels::Multiply(context, surprises, gains), {});
  const Tensor divisor = LossDivisor(context, NormalizationOf(param, LossParameter::VALID),
                                     shape[0], shape[2], kernels::SumTo(context, is_label, {}));
  top[0]->set_data(kernels::Divide(context, sum, divisor));
  if (top.size() > 1) {
    top[1]->set_data(probabilities);
  }
  this->Save({probabilities, gains, divisor});
}

template <typename Dtype>
void InfogainLossLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                            const vector<bool>& propagate_down,
                                            const Blobs<Dtype>& bottom) {
  this->RefuseTargetGradients(propagate_down);
  if (propagate_down[0]) {
    const Context& context = this->context();
    const Tensor& gains = this->saved(1);
    const Tensor totals = kernels::SumTo(context, gains, gains.shape().With(1, 1));
    const Tensor slopes =
        kernels::Subtract(context, kernels::Multiply(context, this->saved(0), totals), gains);
    const Tensor factor = kernels::Divide(context, top[0]->diff_tensor(), this->saved(2));
    bottom[0]->set_diff(kernels::Multiply(context, slopes, factor));
  }
}

DOPPIO_LAYER(InfogainLoss, 0);

}  // namespace caffe
