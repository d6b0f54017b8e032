#pragma once

#include <vector>

#include "exchange/import/outline.hpp"

namespace caffe::from_onnx {

// The model's nodes, with those that form one InnerProduct layer fused: a MatMul with weights, a
// Transpose of the weights before it, and the Add of a bias after it. They become a Gemm, which
// here may have more than two axes.
std::vector<Node> JoinedForLayers(const Outlines& outlines, Model* model);

}  // namespace caffe::from_onnx
