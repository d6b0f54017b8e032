// NumPy's zip archive of named arrays.
#pragma once

#include <map>
#include <string>

#include "base/tensor.hpp"
#include "io/atomic_file.hpp"

namespace caffe {

// Reads what numpy.savez or numpy.savez_compressed wrote, converting as ReadNpy does.
std::map<std::string, Tensor> ReadNpz(const std::string& path);

// Atomic, and uncompressed.
void WriteNpz(const std::string& path, const std::map<std::string, Tensor>& arrays,
              IfExists if_exists = IfExists::kReplace);

}  // namespace caffe
