#pragma once

#include <string>

namespace caffe::docs {

// The text of docs/reference.md. Reads its sources from Bazel's runfiles.
std::string ReferencePage();

}  // namespace caffe::docs
