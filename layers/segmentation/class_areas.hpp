// The per-class areas that both the Dice coefficient and the intersection over union are computed
// from.
#pragma once

#include "base/shape.hpp"
#include "graph/graph.hpp"
#include "graph/ops/losses/labels.hpp"

namespace caffe {

// ClassAxis, for scores of two classes or more.
int MulticlassAxis(const Shape& scores, int axis, const Shape& labels);

// For each class, over the pixels of a batch that are not ignored.
struct ClassAreas {
  graph::Value intersection;  // Of the predicted area and the true one.
  graph::Value areas;         // The sum of the two.
};

// `predicted` has each pixel's probability of each class, along the axis of the attributes.
ClassAreas ClassAreasOf(graph::Value predicted, graph::Value labels,
                        const graph::LabelAttributes& attributes);

}  // namespace caffe
