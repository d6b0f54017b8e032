// The shapes and types of a model's values, for the shapes that its inputs have now.
#pragma once

#include <map>

#include "exchange/import/model.hpp"
#include "framework/blob.hpp"

namespace caffe::from_onnx {

struct ValueOutline {
  ShapeKnowledge foreseen;
  Shape shape;  // Unless nothing is foreseen, as is the type.
  ElementType type;
  Tensor elements = Tensor();  // If they are foreseen.

  bool has_shape() const { return foreseen != ShapeKnowledge::kNothing; }
};
// Of the values of the outermost graph, and the constants.
using Outlines = std::map<Name, ValueOutline>;

// Throws, and lists them all, if nodes do not fit their inputs.
Outlines OutlinesOf(const Model& model);

}  // namespace caffe::from_onnx
