// If, Loop and Scan. ONNX requires a declared type for each input and output of their subgraphs,
// which must be the same in both branches and in every iteration.
#pragma once

#include "exchange/export/operators.hpp"

namespace caffe::to_onnx {

bool IsControlFlow(const std::string& op);

Operands ExportControlFlow(const Call& call, const Captures& captures, GraphWriter& graph);

}  // namespace caffe::to_onnx
