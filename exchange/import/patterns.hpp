// Finding a formula among the nodes of a graph.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/tensor.hpp"
#include "exchange/onnx.pb.h"

namespace caffe::from_onnx {

// What a value has to be. Sums and products match in either order.
struct Pattern {
  enum Kind { kAnything, kNumber, kOperator, kEither };

  Pattern(double number) : kind(kNumber), number(number) {}  // NOLINT: so that formulas read well.
  Pattern(Kind kind, std::string type, std::vector<Pattern> parts);

  // Patterns with one name stand for one value.
  Pattern Named(const std::string& role) const;

  Kind kind;
  double number = 0;
  std::string type;
  std::vector<Pattern> parts;  // The first inputs of the operator, or the choices.
  std::string name;
};

Pattern Anything(const std::string& role);
Pattern Operator(const std::string& type, const std::vector<Pattern>& inputs);
Pattern Either(const std::vector<Pattern>& choices);
Pattern operator+(const Pattern& a, const Pattern& b);
Pattern operator-(const Pattern& a, const Pattern& b);
Pattern operator*(const Pattern& a, const Pattern& b);
Pattern operator/(const Pattern& a, const Pattern& b);

// The value that each named pattern stands for.
using Roles = std::map<std::string, std::string>;

// Where the values of a graph come from. The graph must outlive it.
class GraphIndex {
 public:
  GraphIndex(const onnx::GraphProto& graph, std::string folder);

  // Null unless a node of ONNX's own makes the value.
  const onnx::NodeProto* MakerOf(const std::string& value) const;
  // Undefined unless the value is a readable constant, and no larger than a list of axes.
  Tensor SmallConstant(const std::string& value) const;
  // Empty unless the value is a constant of one number.
  std::optional<double> Number(const std::string& value) const;

  // Each way in which the value fits the pattern, given the roles that are taken.
  std::vector<Roles> Matches(const Pattern& pattern, const std::string& value,
                             Roles roles = {}) const;

 private:
  std::vector<Roles> MatchesOfInputs(const std::vector<Pattern>& patterns,
                                     const onnx::NodeProto& node, const Roles& roles) const;

  std::map<std::string, const onnx::NodeProto*> makers_;
  std::map<std::string, const onnx::TensorProto*> constants_;
  std::string folder_;
};

}  // namespace caffe::from_onnx
