#pragma once

#include <string>

#include "exchange/onnx.pb.h"

namespace caffe {

// Reads a model file. Large tensors are not loaded: they become external data that points into the
// same file. From a pipe, everything is loaded.
onnx::ModelProto ReadOnnx(const std::string& path);

// The bytes of a model's file. Throws if they are more than a file can hold.
std::string SerializeOnnx(const onnx::ModelProto& model);

}  // namespace caffe
