// What `inspect`, `time` and `check` say of each layer.
#pragma once

#include "framework/net.hpp"

namespace caffe {

// False for a blob whose shape depends on data, until a pass has made it.
inline bool HasShape(const Blob<float>* blob) {
  return blob->shape_knowledge() != ShapeKnowledge::kNothing;
}

// Empty unless it is an Operator layer.
inline string OperatorOf(const LayerParameter& layer) {
  return layer.type() == "Operator" ? layer.operator_param().op() : "";
}

// "Convolution", or "Operator Gather".
inline string TypeInWords(const LayerParameter& layer) {
  return OperatorOf(layer).empty() ? layer.type() : layer.type() + " " + OperatorOf(layer);
}

// The FLOPs of one forward pass, counting a multiply-add as two. 0 unless all the layer's blobs
// have shapes.
double FlopsOf(const Net<float>& net, int layer);

}  // namespace caffe
