// Making the diagram of a large net fit on a page.
#pragma once

#include <vector>

#include "report/diagram.hpp"

namespace caffe {

// Removes the layers that only compute sizes, merges those that prepare a mask into one box, and
// keeps one block of each run of identical blocks. A small diagram is returned unchanged.
Diagram Condensed(Diagram diagram);

// For each layer, how many it stands for in the condensed diagram: 0 if it has no line there.
std::vector<int> CountsWhenCondensed(const NetSketch& net);

}  // namespace caffe
