// Converts a builder Graph to a net definition.
#pragma once

#include <vector>

#include "builder/graph.hpp"

namespace caffe::builder {

// A weight that comes from a file or a tensor.
struct GivenWeight {
  int layer;  // Its position in the definition, as layers of different phases may share a name.
  int index;
  WeightSource source;
};

struct Lowered {
  NetParameter definition;
  std::vector<GivenWeight> weights;
};

// Names and connects the layers, and sets their fillers. Reads no file.
Lowered Lower(const Graph& graph);

}  // namespace caffe::builder
