// Shape inference: the shapes and types of a model's values, for its current input shapes.
#pragma once

#include <map>

#include "exchange/import/model.hpp"
#include "framework/blob.hpp"

namespace caffe::from_onnx {

struct ValueOutline {
  ShapeKnowledge foreseen;
  Shape shape;  // `shape` and `type` are valid only if has_shape().
  ElementType type;
  Tensor elements = Tensor();  // Defined if they are known before the net runs.

  bool has_shape() const { return foreseen != ShapeKnowledge::kNothing; }
};
// Of the values of the outermost graph, and the constants.
using Outlines = std::map<Name, ValueOutline>;

// If any nodes do not accept their inputs, throws and lists them all.
Outlines OutlinesOf(const Model& model);

}  // namespace caffe::from_onnx
