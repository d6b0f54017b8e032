#pragma once

#include "exchange/export/operators.hpp"

namespace caffe::to_onnx {

// Rewrites the call for the graph's opset, which must have the operator. If the call uses a newer
// feature, throws and names the opset required.
void Downgrade(Call* call, GraphWriter& graph);

}  // namespace caffe::to_onnx
