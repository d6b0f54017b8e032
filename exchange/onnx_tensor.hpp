// Conversion between tensors and ONNX's TensorProto.
#pragma once

#include <string>

#include "base/tensor.hpp"
#include "exchange/onnx.pb.h"

namespace caffe {

onnx::TensorProto::DataType ToOnnxType(ElementType type);

// A copy of the values. External data is read only from the folder of `model_path`.
Tensor FromOnnxTensor(const onnx::TensorProto& stored, const std::string& model_path);
onnx::TensorProto ToOnnxTensor(const Tensor& value);

}  // namespace caffe
