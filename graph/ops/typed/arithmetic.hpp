// Arithmetic in any element type. Two operands have one type, and broadcast as in NumPy.
//
// Integers wrap on overflow, and have no gradient. The gradient of a floating-point operand has the
// type of the incoming gradient, which is the net's type.
#pragma once

#include "graph/graph.hpp"
#include "kernels/typed/elementwise.hpp"

namespace caffe::graph {

// In float32 these four are the steps of graph/ops/elementwise.hpp, which fuse.
Value Add(Value a, Value b);
Value Sub(Value a, Value b);
Value Mul(Value a, Value b);
Value Div(Value a, Value b);

// NaN if either operand is NaN. Equal operands share the gradient.
Value Maximum(Value a, Value b);
Value Minimum(Value a, Value b);

// Any of those, or a remainder, a power or an operation on bits.
Value Combine(kernels::Binary f, Value a, Value b);

}  // namespace caffe::graph
