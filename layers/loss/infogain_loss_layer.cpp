#include "layers/loss/infogain_loss_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/losses/classification.hpp"
#include "graph/ops/losses/cross_entropy.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/shape.hpp"
#include "io/file.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"
#include "layers/loss/labels.hpp"
#include "layers/loss/normalization.hpp"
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
void InfogainLossLayer<Dtype>::Lower(Lowering& g) {
  const LossParameter& param = this->layer_param_.loss_param();
  const graph::Value scores = g.bottom(0);
  const graph::Value labels = g.bottom(1);
  const int axis =
      ClassAxis(scores.shape(), this->layer_param_.infogain_loss_param().axis(), labels.shape());
  const Shape shape = scores.shape().Around(axis);
  const int64_t classes = shape[1];
  const graph::Value matrix =
      g.bottom_count() > 2 ? g.bottom(2) : graph::Constant(scores, stored_matrix_);
  DOPPIO_REQUIRE(matrix.count() == classes * classes,
                 "{0} classes need a matrix of {0} x {0}, but it is {1}.", classes, matrix.shape());
  this->RefuseTargetGradients(g);
  const graph::Value is_label = graph::OneHot(labels, {shape[0] * shape[2], classes},
                                              LabelAttributesOf(1, param, "loss_param"));
  const graph::Value rows = graph::MatMul(is_label, graph::Reshape(matrix, {classes, classes}));
  const graph::Value gains = graph::Transpose(graph::Reshape(rows, {shape[0], shape[2], classes}));
  const graph::CrossEntropy loss =
      graph::WeightedSoftmaxLoss(graph::Reshape(scores, shape), gains, 1, kLOG_THRESHOLD);
  g.set_top(0, loss.sum / LossDivisor(param, LossParameter::VALID, shape[0], shape[2],
                                      graph::SumTo(is_label, {})));
  if (g.top_count() > 1) {
    g.set_top(1, graph::Reshape(loss.probabilities, scores.shape()));
  }
}

DOPPIO_LAYER(InfogainLoss, 0, LayerKind::kLoss, LayerKind::kReadsClassLabels);
DOPPIO_READS_BLOCKS(InfogainLoss, "loss_param");

}  // namespace caffe
