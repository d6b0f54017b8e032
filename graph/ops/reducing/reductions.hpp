// Reductions in any element type. `axes` are distinct and not negative, and the result keeps each
// of them with size 1. The order of the terms does not depend on the number of threads.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

Value ReduceSum(Value x, const Shape& axes);
// Integers round toward 0.
Value ReduceMean(Value x, const Shape& axes);
Value ReduceProd(Value x, const Shape& axes);
// NaN if any element is NaN. With no elements, the maximum is the type's lowest value and the
// minimum its highest. Tied elements share the gradient.
Value ReduceMax(Value x, const Shape& axes);
Value ReduceMin(Value x, const Shape& axes);

// The index along `axis`, in int64. A tie goes to the first element, or with `last` to the last.
// NaN wins over any number.
Value ArgMax(Value x, int axis, bool last = false);
Value ArgMin(Value x, int axis, bool last = false);

}  // namespace caffe::graph
