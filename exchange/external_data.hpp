// ONNX external data: the elements of a tensor that are stored in a separate file.
#pragma once

#include <string>

#include "base/tensor.hpp"
#include "exchange/onnx.pb.h"

namespace caffe {

// Throws if the file is not in the folder of the model at `model_path`, once links are followed.
// Where the model is itself a link, as in a download cache, the folder that it leads to counts too.
Tensor ReadExternalData(const onnx::TensorProto& stored, const std::string& model_path,
                        const Shape& shape, ElementType type);

// Throws unless `bytes` is the size of such a tensor.
void RequireSize(size_t bytes, const Shape& shape, ElementType type);

}  // namespace caffe
