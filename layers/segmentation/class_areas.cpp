#include "layers/segmentation/class_areas.hpp"

#include "base/check.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/losses/classification.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/shape.hpp"
#include "layers/loss/labels.hpp"

namespace caffe {

int MulticlassAxis(const Shape& scores, int axis, const Shape& labels) {
  const int class_axis = ClassAxis(scores, axis, labels);
  DOPPIO_REQUIRE(scores[class_axis] >= 2,
                 "its scores are {}, with fewer than two classes. Give a score for the background "
                 "too.",
                 scores);
  return class_axis;
}

ClassAreas ClassAreasOf(graph::Value predicted, graph::Value labels,
                        const graph::LabelAttributes& attributes) {
  const Shape shape = predicted.shape();
  const int axis = attributes.axis;
  const auto by_class = [&](graph::Value x) {
    const graph::Value sums =
        graph::SumTo(x, Shape::Filled(shape.rank(), 1).With(axis, shape[axis]));
    return graph::Reshape(sums, {shape[axis]});
  };
  const graph::Value truth = graph::OneHot(labels, shape, attributes);
  const graph::Value counted =
      attributes.has_ignored ? predicted * graph::SumTo(truth, shape.With(axis, 1)) : predicted;
  return {by_class(predicted * truth), by_class(counted + truth)};
}

}  // namespace caffe
