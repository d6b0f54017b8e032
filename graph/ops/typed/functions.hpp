// Elementwise floating-point functions, computed in the operand's type as <cmath> does. They are
// not fused.
#pragma once

#include "graph/graph.hpp"
#include "kernels/typed/elementwise.hpp"

namespace caffe::graph {

Value Transform(kernels::Unary f, Value x);

// Correctly rounded, which Pow(x, 0.5) is not.
Value Sqrt(Value x);

}  // namespace caffe::graph
