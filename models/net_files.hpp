// Models that come as a net: an ONNX file, or a prototxt and its weights.
#pragma once

#include <memory>
#include <string>

#include "models/pretrained.hpp"

namespace caffe {

// `weights` may be a comma-separated list of files. A layer that they have no weights for has no
// blobs in the whole model, and is an error in a backbone.
std::unique_ptr<Pretrained> ReadNetFiles(const std::string& path, const std::string& weights);

}  // namespace caffe
