#pragma once

#include <string>

#include "graph/graph.hpp"

namespace caffe::graph {

// NumPy's einsum, for one or more operands of one real or integer type. An axis of size 1
// broadcasts. The result is built from views, sums and matrix products; there is no Einsum
// operation.
Value Einsum(const std::string& equation, const Values& operands);

}  // namespace caffe::graph
