// Exporters spell out an operator that their opset lacks, such as Gelu, in several nodes.
#pragma once

#include <map>
#include <string>

#include "exchange/onnx.pb.h"

namespace caffe::from_onnx {

// The spellings that a graph has. It must outlive this.
class Idioms {
 public:
  // `folder` is that of the model.
  Idioms(const onnx::GraphProto& graph, const std::string& folder);

  // The operator whose spelling ends in this node, or else the node itself. A LayerNormalization
  // that is found so has no scale.
  const onnx::NodeProto& Joined(const onnx::NodeProto& node) const;

 private:
  std::map<const onnx::NodeProto*, onnx::NodeProto> by_last_node_;
};

}  // namespace caffe::from_onnx
