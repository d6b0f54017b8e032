// The extension of an output's name decides its format.
#pragma once

#include <string>
#include <vector>

namespace caffe {

// Which of `formats`, each an extension, to write at `path`: the first, unless its name has another
// of them. Throws if the name is that of some other known format.
std::string OutputFormat(const std::string& path, const std::vector<std::string>& formats);

}  // namespace caffe
