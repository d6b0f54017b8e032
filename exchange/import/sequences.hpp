// Removes ONNX sequences of tensors, which a net does not support. Exporters mostly use them to
// split a tensor and take the parts, which slicing can do.
#pragma once

#include <map>
#include <vector>

#include "exchange/import/model.hpp"

namespace caffe::from_onnx {

class SequenceRemover {
 public:
  // For each node in turn: nothing for a SplitToSequence, the nodes that slice its input for a
  // SequenceAt, and else the node itself. Throws if another node reads such a sequence.
  std::vector<Node> Replace(Node node, Model* model);
  void RequireTensor(const Name& value) const;

 private:
  std::map<Name, Node> splits_;  // By their outputs.
};

}  // namespace caffe::from_onnx
