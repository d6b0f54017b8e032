// Final clean-up of a graph. Every value, in subgraphs too, must have a unique name.
#pragma once

#include <string>
#include <unordered_map>

#include "exchange/onnx.pb.h"

namespace caffe::to_onnx {

// Renames the nodes' inputs and outputs.
void Rename(const std::unordered_map<std::string, std::string>& new_names, onnx::GraphProto* graph);

// Removes the nodes and the constants that lead to no output.
void DropUnused(onnx::GraphProto* graph);

}  // namespace caffe::to_onnx
