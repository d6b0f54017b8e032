#pragma once

#include <string>
#include <vector>

#include "exchange/onnx.pb.h"
#include "framework/net.hpp"

namespace caffe {

constexpr int kOldestOpset = 11;
constexpr int kNewestOpset = 24;

struct ExportOptions {
  int opset = 13;
  // Leaves the batch size open, if the net's layers allow that.
  bool free_batch = true;
  // The blobs that the model gives; if empty, the net's outputs.
  std::vector<std::string> outputs;
};

// The blobs that are the model's outputs, in their order.
std::vector<std::string> ExportedBlobs(const Net<float>& net, const ExportOptions& options);

// The net with its weights and metadata, in its own phase. Inputs and outputs keep their names, but
// an input that layers overwrite is NAME_out as an output. Throws, and lists them all, if there are
// layers that ONNX cannot express.
onnx::ModelProto ExportOnnx(Net<float>* net, const ExportOptions& options);

}  // namespace caffe
