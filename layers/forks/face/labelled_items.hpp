#pragma once

#include "graph/value.hpp"

namespace caffe {

class Lowering;

// The bottoms of a layer whose first weight has a row for each class.
struct LabelledItems {
  // An item is the axes from `axis` on. Throws unless the items, labels and weights fit.
  LabelledItems(const Lowering& g, int axis);

  graph::Value items;   // (N, the length of a row).
  graph::Value labels;  // (N).
};

}  // namespace caffe
