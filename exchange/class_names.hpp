// The names of a classifier's classes in an ONNX model: its metadata "class_names", a JSON list.
#pragma once

#include <string>
#include <vector>

#include "exchange/onnx.pb.h"

namespace caffe {

// Adds nothing if there are no names.
void AddClassNames(const std::vector<std::string>& names, onnx::ModelProto* model);

// Empty unless the model has that entry, and it is a list of strings within 4 MiB.
std::vector<std::string> ClassNamesIn(const onnx::ModelProto& model);

}  // namespace caffe
