#pragma once

#include <map>
#include <string>

#include "base/shape.hpp"
#include "exchange/onnx.pb.h"
#include "proto/caffe.pb.h"

namespace caffe {

struct ImportOptions {
  // Where the model's external data is.
  std::string folder = ".";
  // In place of the declared shapes, by input; "" stands for the only one. Otherwise a first size
  // that the model leaves open is 1, and any other is an error.
  std::map<std::string, Shape> input_shapes;
};

// A net with its weights inside, whose inputs and outputs have the model's names. Throws, and lists
// them all, if there are nodes that it has no layers for. Where the layers depend on an
// input's sizes, its required_shape says so.
NetParameter ImportOnnx(const onnx::ModelProto& model, const ImportOptions& options);

}  // namespace caffe
