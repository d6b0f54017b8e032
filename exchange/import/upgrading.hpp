#pragma once

#include <vector>

#include "exchange/import/model.hpp"

namespace caffe::from_onnx {

// The nodes that compute, in the current opset, what `node` did in `opset`. Any constants that they
// need are added to the model.
std::vector<Node> Upgraded(Node node, int64_t opset, Model* model);

}  // namespace caffe::from_onnx
