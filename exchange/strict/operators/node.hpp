// Each family of operators has a file here, which registers a small function for each.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "exchange/strict/compose/arithmetic.hpp"
#include "exchange/strict/operators/value.hpp"
#include "layers/operators/node.hpp"

namespace caffe::strict {

using operators::AxesOf;
using operators::AxisOf;
using operators::Integers;

// One use of an operator, which has been checked, has an input that is a blob, and gives a result
// that is not empty.
class Node : public operators::Attributes {
 public:
  // An input that is left out is undefined. The outputs have only their shapes and types.
  Node(const OperatorParameter& param, Values inputs, OperandList outputs)
      : Attributes(param), inputs_(std::move(inputs)), outputs_(std::move(outputs)) {}

  int input_count() const { return static_cast<int>(inputs_.size()); }
  bool has_input(int index) const { return index < input_count() && inputs_[index].defined(); }
  const Values& inputs() const { return inputs_; }
  const Value& input(int index) const;
  const Value& x() const { return input(0); }
  // Throws if the input is a blob.
  const Tensor& constant(int index) const;
  // The elements of a constant input; none if it is left out.
  Integers InputInts(int index) const;
  float InputNumber(int index, float fallback) const;
  // Whether the constants among its inputs train.
  compose::Constants constants() const;

  const OperandList& outputs() const { return outputs_; }
  const Operand& output() const { return outputs_[0]; }

 private:
  Values inputs_;
  OperandList outputs_;
};

struct Converter {
  // Adds the node's layers, and returns its outputs, or the leading ones. Throws if it cannot.
  OperandList (*convert)(const Node&, NetBuilder&);
  // The attributes that it supports, or that have no effect at the node's shapes. Any other throws.
  std::vector<std::string> attributes = {};
};

// By operator.
inline std::map<std::string, Converter>& Converters() {
  static std::map<std::string, Converter> converters;
  return converters;
}

struct ConverterRegistration {
  ConverterRegistration(std::initializer_list<std::pair<const std::string, Converter>> entries) {
    Converters().insert(entries);
  }
};

}  // namespace caffe::strict
