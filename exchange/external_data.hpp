#pragma once

#include <string>
#include <vector>

#include "exchange/onnx.pb.h"

namespace caffe {

// The files that hold tensors of the model that was read from `path`. Throws if one of them is not
// in the model's folder, once links are followed. Where `path` is itself a link, as in a download
// cache, the folder that it leads to counts too.
std::vector<std::string> ExternalFilesOf(const onnx::ModelProto& model, const std::string& path);

}  // namespace caffe
