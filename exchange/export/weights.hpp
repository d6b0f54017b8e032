// A net's weights as initializers: each once, however many layers share it.
#pragma once

#include <unordered_map>

#include "exchange/export/graph_writer.hpp"
#include "framework/net.hpp"

namespace caffe::to_onnx {

class Weights {
 public:
  // Claims the weights' original names in `names`, which must outlive this object.
  Weights(const Net<float>& net, UniqueNames* names);

  // True if the weight is shared or has an original name. Any other weight may be stored in parts
  // or in another element order.
  bool KeepsOrder(const Blob<float>& weight) const;
  // Stores `elements` as the weight's initializer. They must be in the same order at every call,
  // but may have another shape. `graph` must not be a subgraph.
  Name Stored(const Blob<float>& weight, const Tensor& elements, const char* role,
              GraphWriter& graph);
  // A new name for the quantised weight: its name plus "_quantized", as in ONNX Runtime.
  Name NameOfIntegers(const Blob<float>& weight, const char* role, GraphWriter& graph) const;

 private:
  struct Entry {
    int uses = 0;
    Name original_name;
    Value stored;
  };

  UniqueNames& names_;
  std::unordered_map<const SyncedMemory*, Entry> entries_;
};

}  // namespace caffe::to_onnx
