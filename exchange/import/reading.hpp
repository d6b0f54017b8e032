#pragma once

#include <string>

#include "exchange/import/model.hpp"
#include "exchange/onnx.pb.h"

namespace caffe::from_onnx {

// Reads the model, inlines its functions, upgrades its operators, and removes what no output
// depends on. External data is read from beside `path`. If any nodes are unsupported, throws and
// lists them all.
Model ReadModel(const onnx::ModelProto& stored, const std::string& path);

}  // namespace caffe::from_onnx
