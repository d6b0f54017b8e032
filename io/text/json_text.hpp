#pragma once

#include <string>

namespace caffe {

// ReadText, for a file of JSON. Throws if it nests more than kDeepestNesting deep, as the JSON
// library copies, compares and prints values by recursion.
std::string ReadJsonText(const std::string& path);

}  // namespace caffe
