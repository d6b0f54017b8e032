// Input conversions that the arithmetic operators share.
#pragma once

#include <optional>

#include "base/function_ref.hpp"
#include "layers/operators/node.hpp"

namespace caffe::operators {

// The first input in the type that it is computed in: half precision becomes the net's type.
Value NumberInput(const Node& node);
// The first two inputs, converted to a common type to compute in.
Values PairOfInputs(const Node& node);

// The value of a one-element floating-point tensor, if it depends only on shapes and constants.
std::optional<double> CompileTimeNumber(const Node& node, Value value);

// Calls `f` with the first input in floating point. Integers are converted to float64, and the
// result is truncated back to their type.
Value ComputeInFloatingPoint(const Node& node, FunctionRef<Value(Value)> f);

// |x|, in any type.
Value AbsoluteValue(const Node& node, Value x);

}  // namespace caffe::operators
