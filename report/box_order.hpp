// Ordering a diagram's boxes so that those of each block are adjacent.
#pragma once

#include <vector>

#include "report/diagram.hpp"

namespace caffe {

// For each box, a number that is the same for boxes which differ only in names and weights.
std::vector<int> KindsOf(const Diagram& diagram);

enum class BoxOrder {
  kAsWritten,
  kByWiring,  // For blocks whose branches are not all written in the same order.
};

// In either, what many blocks share comes first, and a box that reads nothing, such as a weight,
// comes just before its reader.
Diagram Reordered(const Diagram& diagram, BoxOrder order);

}  // namespace caffe
