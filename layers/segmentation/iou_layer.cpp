#include "layers/segmentation/iou_layer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/indexing/top_k.hpp"
#include "graph/ops/losses/classification.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/shape.hpp"
#include "layers/loss/labels.hpp"
#include "layers/segmentation/class_areas.hpp"

namespace caffe {

template <typename Dtype>
void IoULayer<Dtype>::Lower(Lowering& g) {
  const AccuracyParameter& param = this->layer_param_.accuracy_param();
  DOPPIO_REQUIRE(param.top_k() == 1, "top_k is {}, but IoU takes only the best class.",
                 param.top_k());
  const graph::Value scores = g.bottom(0);
  const graph::Value labels = g.bottom(1);
  graph::LabelAttributes of_best;
  of_best.axis = MulticlassAxis(scores.shape(), param.axis(), labels.shape());
  const graph::Value best =
      graph::Cast(graph::TopK(scores, of_best.axis, 1).indices, g.real_type());
  const auto [intersections, areas] =
      ClassAreasOf(graph::OneHot(best, scores.shape(), of_best), labels,
                   LabelAttributesOf(of_best.axis, param, "accuracy_param"));
  const graph::Value unions = areas - intersections;
  const graph::Value by_class = intersections / graph::Clip(unions, 1, HUGE_VAL);
  const graph::Value present = graph::SumTo(graph::Clip(unions, 0, 1), {});
  g.set_top(0, graph::SumTo(by_class, {}) / graph::Clip(present, 1, HUGE_VAL));
  if (g.top_count() > 1) {
    g.set_top(1, by_class);
  }
  g.WriteState(graph::Concat({intersections, unions}, 0),
               [this](const Tensor& counts) { counts_ = counts; });
}

template <typename Dtype>
std::vector<double> IoULayer<Dtype>::LastCounts() const {
  return counts_.defined() ? counts_.template ToVector<double>() : std::vector<double>();
}

template <typename Dtype>
std::vector<double> IoULayer<Dtype>::TopFor(const std::vector<double>& counts, int top) const {
  std::vector<double> by_class(counts.size() / 2);
  double present = 0;
  for (size_t c = 0; c < by_class.size(); ++c) {
    const double pixels = counts[by_class.size() + c];
    by_class[c] = counts[c] / std::max(pixels, 1.0);
    present += pixels > 0 ? 1 : 0;
  }
  const double sum = std::accumulate(by_class.begin(), by_class.end(), 0.0);
  return top == 0 ? std::vector{sum / std::max(present, 1.0)} : by_class;
}

DOPPIO_LAYER(IoU, kNoGradient, LayerKind::kClassificationMetric, LayerKind::kReadsClassLabels);
DOPPIO_READS_BLOCKS(IoU, "accuracy_param");

}  // namespace caffe
