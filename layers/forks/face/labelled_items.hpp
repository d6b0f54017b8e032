#pragma once

#include "graph/value.hpp"

namespace caffe {

class Lowering;

// The bottoms of a layer whose first weight has a row for each class.
struct LabeledFeatures {
  // The axes from `axis` on are flattened into one sample. Throws if the shapes of the samples,
  // labels and weights are inconsistent.
  LabeledFeatures(const Lowering& g, int axis);

  graph::Value items;   // (N, the length of a row).
  graph::Value labels;  // (N).
};

}  // namespace caffe
