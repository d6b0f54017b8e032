// Operator layers, and the operators in their graphs.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exchange/export/graph_writer.hpp"
#include "exchange/export/weights.hpp"
#include "layers/operators/attributes.hpp"

namespace caffe::to_onnx {

// An input or an output of an operator. With no name and no constant, it is an omitted one.
struct Operand {
  Name name;
  ElementType type = ElementType::kFloat32;
  std::optional<Shape> shape = std::nullopt;
  // Its elements, if they are part of the definition. They are written to the graph when used.
  Tensor constant = {};

  bool defined() const { return !name.empty() || constant.defined(); }
};
using Operands = std::vector<Operand>;

Operand ConstantOperand(const Tensor& elements);
// Writes a constant operand to the graph first. An omitted operand has the name "".
Name NameOf(const Operand& x, GraphWriter& graph);
Operand Converted(Operand x, ElementType type, GraphWriter& graph);
// The type in which Doppio copies data when the inputs have types `a` and `b`.
ElementType CommonType(ElementType a, ElementType b);

// One use of an operator, with the meaning of the newest opset until it is downgraded.
struct Call {
  const std::string& op() const { return param.op(); }
  operators::Attributes attributes() const { return operators::Attributes(param); }
  bool has_input(size_t index) const { return index < inputs.size() && inputs[index].defined(); }
  // Throws if the input is omitted.
  const Operand& input(size_t index) const;

  OperatorParameter param;
  Operands inputs;
  int output_count;
};

// The values that a nested graph reads by name.
using Captures = std::map<std::string, Operand>;

// Each returns at least the requested outputs.
Operands ExportOperator(Call call, const Captures& captures, GraphWriter& graph);
Operands ExportOperatorLayer(Layer<float>& layer, const Operands& bottoms, Weights& weights,
                             GraphWriter& graph);

// All the attributes except subgraphs and empty lists.
Attributes AttributesOf(const OperatorParameter& param);

}  // namespace caffe::to_onnx
