#pragma once

#include "exchange/import/model.hpp"

namespace caffe::from_onnx {

// A layer whose bottoms and tops have the names of the model's values.
struct Draft {
  LayerParameter layer;
  Names weights = {};  // Constants of the model, or "" for a blob that is all ones.
  // For each weight, the layer's shape for it. If empty, those are the constants' own.
  std::vector<Shape> weight_shapes = {};
  double weight_factor = 1;
};

// An Operator layer that runs the node unchanged.
Draft OperatorLayerFor(const Node& node, const Model& model);

// A constant's elements as a net stores them: half precision becomes float32, and so do weights in
// double precision.
Tensor AsStoredInNet(const Constant& constant);

}  // namespace caffe::from_onnx
