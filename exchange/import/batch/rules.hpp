#pragma once

#include "exchange/import/batch/rewriter.hpp"

namespace caffe::from_onnx {

// Adds the node, with any batch size in its attributes or constant inputs made dynamic. Throws if
// the node may mix the items of a batch, or if its operator has no rule.
void AddForAnyBatch(Node node, BatchRewriter* graph);

}  // namespace caffe::from_onnx
