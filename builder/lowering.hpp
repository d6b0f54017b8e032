// From a graph to the list of layers that it stands for.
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

// Names and wires the layers, and writes their fillers into them. It reads no file.
Lowered Lower(const Graph& graph);

}  // namespace caffe::builder
