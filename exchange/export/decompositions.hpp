// Decompositions of operators into older ones. They match what PyTorch exports, because runtimes
// know how to fuse those patterns.
#pragma once

#include "exchange/export/operators.hpp"

namespace caffe::to_onnx {

// For an operator introduced in opset `since`: if the graph's opset lacks what the call uses and a
// simple decomposition exists, writes that and returns the outputs. Otherwise returns none.
Operands Decomposed(const Call& call, int since, GraphWriter& graph);

// These two use the operator if the opset has it.
Name Gelu(const Name& x, bool by_tanh, GraphWriter& graph);
Name HardSwish(const Name& x, GraphWriter& graph);

// Returns x normalised over `axes` to mean 0 and variance 1, its mean, and its standard deviation.
Names Standardized(const Name& x, const Shape& axes, float epsilon, GraphWriter& graph);

}  // namespace caffe::to_onnx
