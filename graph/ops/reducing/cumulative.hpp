// Running sums and products along an axis, in any element type. An `exclusive` one leaves out each
// element's own term, and a `reverse` one starts at the end.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

Value CumSum(Value x, int axis, bool exclusive = false, bool reverse = false);
// The gradient is correct even where x has zeros.
Value CumProd(Value x, int axis, bool exclusive = false, bool reverse = false);

}  // namespace caffe::graph
