// Heuristics that detect from its values that a constant was computed by a formula, not learnt.
#pragma once

#include "base/tensor.hpp"

namespace caffe::from_onnx {

// An additive attention mask.
bool IsMask(const Tensor& constant);

// A positional encoding: frequencies, or sines and cosines of positions.
bool IsTable(const Tensor& constant);

// Such as positions, or a mask to multiply by.
bool HasOnlyWholeNumbers(const Tensor& constant);

// Whether all its elements are equal, as in an untrained scale or bias.
bool IsUniform(const Tensor& constant);

}  // namespace caffe::from_onnx
