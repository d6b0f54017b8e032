#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exchange/onnx.pb.h"
#include "framework/net.hpp"

namespace caffe {

constexpr int kOldestOpset = 11;
constexpr int kDefaultOpset = 13;

struct ExportOptions {
  // By default, the lowest from kDefaultOpset on that expresses the net.
  std::optional<int> opset;
  // Exports as a dynamic axis each input size that can vary in both the net and the ONNX model.
  bool free_sizes = true;
  // The blobs that the model gives; if empty, the net's outputs.
  std::vector<std::string> outputs;
};

// The blobs that are the model's outputs, in their order.
std::vector<std::string> ExportedBlobs(const Net<float>& net, const ExportOptions& options);

// The net with its weights and metadata, in its own phase. Inputs and outputs keep their names and
// element types, but an input that layers overwrite is NAME_out as an output. A net with shapes
// that depend on data is run once. Throws, and lists them all, if there are layers that ONNX cannot
// express.
onnx::ModelProto ExportOnnx(Net<float>* net, const ExportOptions& options);

}  // namespace caffe
