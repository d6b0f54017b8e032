// Options that parse, but that a layer never reads. Caffe passes over them without a word.
#pragma once

#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// Whether the built-in `type` reads `block`, a field of LayerParameter such as "relu_param".
bool ReadsBlock(const std::string& type, const std::string& block);

// A message, without its place, for each such option of a built-in layer.
std::vector<std::string> IgnoredOptions(const LayerParameter& layer);

}  // namespace caffe
