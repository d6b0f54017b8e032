#pragma once

#include <string>

#include "exchange/onnx.pb.h"

namespace caffe {

// Throws if a file with tensors of the model that was read from `path` is not in the model's
// folder, once links are followed. Where `path` is itself a link, as in a download cache, the
// folder that it leads to counts too.
void RequireDataInFolder(const onnx::ModelProto& model, const std::string& path);

}  // namespace caffe
