// Models that come as a net: an ONNX file, or a prototxt and its weights.
#pragma once

#include <memory>
#include <string>

#include "models/pretrained.hpp"

namespace caffe {

// `weights` may list several files, with commas. A layer that they leave out has no blobs in the
// whole model, and is an error in a backbone.
std::unique_ptr<Pretrained> ReadNetFiles(const std::string& path, const std::string& weights);

}  // namespace caffe
