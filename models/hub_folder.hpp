// Models in the layout of huggingface.co: a config.json, and safetensors.
#pragma once

#include <memory>
#include <string>

#include "models/pretrained.hpp"

namespace caffe {

std::unique_ptr<Pretrained> ReadHubFolder(const std::string& folder);

}  // namespace caffe
