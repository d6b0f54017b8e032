// Choosing the input shapes of an imported net. The net also accepts any others that its nodes do.
#pragma once

#include <map>
#include <string>

#include "exchange/import/outline.hpp"

namespace caffe::from_onnx {

// `given` is ImportOptions::input_shapes. For a dynamic size that is not given, tries common values
// until the nodes accept one. Throws if none works.
Outlines ChooseInputShapes(const std::map<std::string, Shape>& given, Model* model);

}  // namespace caffe::from_onnx
