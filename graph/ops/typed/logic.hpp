// Comparing and choosing. Operands broadcast as in NumPy.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// Two values of one element type -> bool. With NaN, only NotEqual holds.
Value Equal(Value a, Value b);
Value NotEqual(Value a, Value b);
Value Less(Value a, Value b);
Value LessOrEqual(Value a, Value b);
Value Greater(Value a, Value b);
Value GreaterOrEqual(Value a, Value b);

// Operands of any type -> bool. Any nonzero value is true.
Value And(Value a, Value b);
Value Or(Value a, Value b);
Value Xor(Value a, Value b);
Value Not(Value x);

// `yes` where the condition is not 0, and elsewhere `no`, which has the same element type. The
// element that is not chosen has no effect, even if it is NaN, and gets a gradient of 0.
Value Where(Value condition, Value yes, Value no);

}  // namespace caffe::graph
