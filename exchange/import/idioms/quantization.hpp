// The QDQ form, in which QuantizeLinear and DequantizeLinear nodes mark what is computed in int8.
#pragma once

#include "exchange/import/outline.hpp"

namespace caffe::from_onnx {

// Must be the last pass before the writer, which alone handles quantised weights. Replaces each
// QuantizeLinear and DequantizeLinear pair that has one 8-bit quantisation by a FakeQuantize, gives
// each product of a quantised value and 8-bit constants its weights directly, and drops the pairs
// that only int8 layers read. Adds the new values to `outlines`.
void RecognizeQuantization(Outlines* outlines, Model* model);

}  // namespace caffe::from_onnx
