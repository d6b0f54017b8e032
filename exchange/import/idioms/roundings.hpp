// Reading the scales and zero points of QuantizeLinear and DequantizeLinear nodes.
#pragma once

#include <optional>

#include "exchange/import/idioms/patterns.hpp"

namespace caffe::from_onnx {

// The quantisation of either kind of node, if it converts between float32 and 8 bits with one
// constant scale. The result is expressed for uint8, whose levels are those of int8 plus 128.
std::optional<Quantization> ByteQuantizationOf(const Node& node, const GraphIndex& graph);

// The same for the DequantizeLinear or the FakeQuantize that produces the value.
std::optional<Quantization> RoundingOf(const Name& value, const GraphIndex& graph);

// The integers with their scales, if a DequantizeLinear makes the value from constants, with one
// scale or one for each position of an axis. Else undefined.
Tensor QuantizedConstantOf(const Name& value, const GraphIndex& graph);

}  // namespace caffe::from_onnx
