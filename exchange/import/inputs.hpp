// The inputs of a model, and the shapes that an import gives them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/shape.hpp"
#include "base/tensor.hpp"
#include "exchange/onnx.pb.h"

namespace caffe::from_onnx {

// In place of a size that the model leaves open.
constexpr int64_t kOpenSize = -1;

Shape DeclaredShape(const onnx::ValueInfoProto& info);

struct ModelInput {
  std::string name;
  ElementType type;
  Shape shape;
  Shape declared;
};

// `given` is ImportOptions::input_shapes. Throws if it does not fit the model, or if a size other
// than the first stays open.
std::vector<ModelInput> InputsOf(const onnx::GraphProto& graph, std::map<std::string, Shape> given);

}  // namespace caffe::from_onnx
