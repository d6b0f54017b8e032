// An int8 layer as ONNX's QDQ form: its operator between DequantizeLinear nodes.
#pragma once

#include <optional>

#include "exchange/export/layer_view.hpp"
#include "framework/int8/rounding.hpp"

namespace caffe::to_onnx {

// The operands of a Convolution or an InnerProduct: quantised if the layer is int8, else unchanged.
class ProductWriter {
 public:
  // `layer` and `graph` must outlive the writer.
  ProductWriter(const LayerView& layer, GraphWriter* graph);

  Name Input(const Name& x) const;
  Name Weights() const;
  Name TransposedWeights() const;
  // As an input of Conv or Gemm, which add it to their sums as an int32.
  Name Bias() const;
  // The bias in floating point, for a separate Add.
  Name RealBias() const;

 private:
  // `integers` stand for the layer's weight `index`.
  Name Dequantized(const Tensor& integers, int index, const char* role) const;

  const LayerView& layer_;
  GraphWriter& graph_;
  std::optional<Int8Layer> int8_;
};

}  // namespace caffe::to_onnx
