// The safetensors format: the length of a JSON header, the header, and then the arrays' bytes.
#pragma once

#include <map>
#include <string>

#include "base/tensor.hpp"
#include "io/atomic_file.hpp"

namespace caffe {

// Whether the file starts as that format does. False for a file that is not a regular one.
bool IsSafetensors(const std::string& path);

// The arrays by name, each in its stored type. Throws, before it allocates any, unless the header
// accounts for each byte after it exactly once.
std::map<std::string, Tensor> ReadSafetensors(const std::string& path);

// Atomic. The arrays are not quantised.
void WriteSafetensors(const std::string& path, const std::map<std::string, Tensor>& arrays,
                      IfExists if_exists = IfExists::kReplace);

}  // namespace caffe
