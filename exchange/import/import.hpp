#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/shape.hpp"
#include "exchange/onnx.pb.h"
#include "proto/caffe.pb.h"

namespace caffe {

struct ImportOptions {
  // The model's file, beside which its external data is.
  std::string path = {};
  // Overrides of the declared shapes, by input name; "" means the model's only input.
  std::map<std::string, Shape> input_shapes = {};
  // Patterns (with * and ?) for the constants to train or to freeze, overriding the import's own
  // choice. A constant that matches both lists is trained.
  std::vector<std::string> train = {};
  std::vector<std::string> freeze = {};
};

// What an import decided. The lists hold the names of the model's floating-point constants.
struct ImportReport {
  std::vector<std::string> trained;
  std::vector<std::string> fixed;
  // Why the model's fixed batch size could not be made dynamic, or "".
  std::string fixed_batch;
};

// Returns a net that includes its weights, and whose inputs and outputs have the model's names. If
// any nodes are unsupported, throws and lists them all.
NetParameter ImportOnnx(onnx::ModelProto stored, const ImportOptions& options,
                        ImportReport* report = nullptr);

}  // namespace caffe
