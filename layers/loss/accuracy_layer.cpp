#include "layers/loss/accuracy_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/losses/classification.hpp"
#include "layers/loss/labels.hpp"

namespace caffe {

template <typename Dtype>
void AccuracyLayer<Dtype>::Lower(Lowering& g) {
  const AccuracyParameter& param = this->layer_param_.accuracy_param();
  const graph::Value scores = g.bottom(0);
  const graph::Value labels = g.bottom(1);
  const int axis = ClassAxis(scores.shape(), param.axis(), labels.shape());
  DOPPIO_REQUIRE(param.top_k() >= 1 && param.top_k() <= scores.size(axis),
                 "top_k is {}, but must be from 1 to the number of classes, {}.", param.top_k(),
                 scores.size(axis));
  const graph::Accuracies accuracies = graph::TopKAccuracy(
      scores, labels, param.top_k(), LabelAttributesOf(axis, param, "accuracy_param"));
  g.set_top(0, accuracies.overall);
  if (g.top_count() > 1) {
    g.set_top(1, accuracies.by_class);
  }
}

DOPPIO_LAYER(Accuracy, kNoGradient, LayerKind::kClassificationMetric, LayerKind::kReadsClassLabels);

}  // namespace caffe
