#pragma once

#include <optional>

#include "graph/scan/scan.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {

// Lowers the node's `body` once, into a separate graph, and scans that graph over the first axis of
// `sequences`. Returns nullopt if the steps cannot all use the same graph: that is, if the body
// reads a size or a condition from a step's values, draws random numbers, or changes the type of a
// state.
std::optional<graph::ScanResults> ScanWithoutUnrolling(const Node& node, const Values& states,
                                                       const Values& sequences);

}  // namespace caffe::operators
