// Saving a net's weights in the format of the file's extension.
#pragma once

#include <string>

#include "io/atomic_file.hpp"
#include "io/weights/format.hpp"

namespace caffe {

class NetParameter;

// Atomic. `net` comes from Net::ToProto. The keys of an .npz or a .safetensors file are LAYER.I,
// except that .safetensors uses a blob's `original_name` if it has one. These two formats omit the
// class names. Throws if the format cannot hold something that the net's results depend on.
void WriteWeights(const NetParameter& net, const std::string& path,
                  IfExists if_exists = IfExists::kReplace);

}  // namespace caffe
