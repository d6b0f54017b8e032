#include "layers/forks/face/labelled_items.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

LabeledFeatures::LabeledFeatures(const Lowering& g, int axis) {
  const Shape input = g.bottom(0).shape();
  items = graph::Flatten(g.bottom(0), input.Axis(axis));
  DOPPIO_REQUIRE(items.size(1) == g.weight(0).size(1),
                 "its weights are for {} inputs, but its bottom of {} has {}.", g.weight(0).size(1),
                 input, items.size(1));
  DOPPIO_REQUIRE(g.bottom(1).count() == items.size(0),
                 "its bottom of {} needs {} labels, one for each item, but the labels are {}.",
                 input, items.size(0), g.bottom(1).shape());
  labels = graph::Reshape(g.bottom(1), {items.size(0)});
}

}  // namespace caffe
