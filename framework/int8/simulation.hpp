// Simulated int8 (fake quantisation) in floating point, for quantisation-aware training.
#pragma once

#include "framework/lowering.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The input, weights and bias of a layer of the kind kQuantizable. If its definition has an
// input_quantization, they are rounded as in RoundToInt8 and the int8 kernels, with
// straight-through gradients.
class ProductOperands {
 public:
  ProductOperands(const LayerParameter& layer, const Lowering& g);

  graph::Value Input(graph::Value bottom) const;
  graph::Value weights() const { return weights_; }
  // Undefined if the layer has none.
  graph::Value bias() const { return bias_; }

 private:
  Quantization input_ = {};
  graph::Value weights_;
  graph::Value bias_;
};

}  // namespace caffe
