// Models in safetensors, whose arrays may be spread over several files, even those of one layer.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/tensor.hpp"

namespace caffe {

struct Shards {
  std::map<std::string, Tensor> arrays;
  std::vector<std::string> files;  // The files that were read.
};

// Reads a .safetensors file, an index in JSON with the shards that it lists, or a folder that holds
// one such model. For any other path there are no files.
Shards ReadShards(const std::string& path);

}  // namespace caffe
