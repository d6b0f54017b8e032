// ONNX's operators by name. Each family has a file, which registers a small function for each.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include "layers/operators/node.hpp"

namespace caffe::operators {

// Operators have the meaning of this opset. An import upgrades those of earlier ones.
constexpr int kOpset = 27;
constexpr int kAnyCount = 1 << 30;

struct Operator {
  std::string name;
  // Adds its operations to the graph, and returns its outputs.
  Values (*lower)(const Node&);
  int most_inputs;
  // The attributes that it supports. Any other is an error.
  std::vector<std::string> attributes = {};
  // Integers get no gradient, unless they are quantized real numbers. The gradient then passes
  // straight through the rounding.
  bool has_quantized_integers = false;

  // Returns an input or output with its gradient stopped, if by that rule it gets none.
  Value Guarded(Value value) const;
};

const std::map<std::string, Operator>& Operators();

struct Registration {
  Registration(std::initializer_list<Operator> operators);
};

// Throws unless the operator, its attributes and all the operators in its subgraphs are supported,
// and its loops are nested only a few levels deep.
void RequireSupportedOperator(const OperatorParameter& param);

// Returns as many outputs as the node asks for.
Values LowerNode(const Node& node);
// Adds the nodes of a graph, which can read the values of `scope`. Returns its results.
Values LowerGraph(const OperatorParameter::Graph& body, const Values& arguments, const Host& host,
                  const Scope& scope);

}  // namespace caffe::operators
