// Pattern matching on the nodes of a graph.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exchange/import/outline.hpp"

namespace caffe::from_onnx {

// An expression to match a value against. Sums and products match in either operand order.
struct Pattern {
  enum Kind { kAnything, kNumber, kOperator, kEither };

  Pattern(double number) : kind(kNumber), number(number) {}  // NOLINT: so that formulas read well.
  Pattern(Kind kind, std::string type, std::vector<Pattern> parts);

  // Patterns with the same name must match the same value.
  Pattern Named(const std::string& role) const;

  Kind kind;
  double number = 0;
  std::string type;
  // The first inputs of the operator, or the choices. Copies share them, as a formula would
  // otherwise double in size with each sum or product.
  std::shared_ptr<const std::vector<Pattern>> parts;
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

// An index of the producers and readers of the values in a model's outermost graph. The model and
// the outlines must outlive it, and the graph's list of nodes must not change.
class GraphIndex {
 public:
  GraphIndex(const Model& model, const Outlines& outlines);

  const Model& model() const { return model_; }
  const Outlines& outlines() const { return outlines_; }
  const Shape& ShapeOf(const Name& value) const { return outlines_.at(value).shape; }

  // The node that produces the value. Null unless it is that node's first output and has a shape.
  const Node* MakerOf(const Name& value) const;
  // The same, but also null if the node's operator is not `op`.
  const Node* MakerOf(const Name& value, const char* op) const;
  int ReaderCount(const Name& value) const { return readers_.at(value); }
  bool HasOneReader(const Name& value) const { return ReaderCount(value) == 1; }
  // Empty unless the value is a constant of one number, which does not train.
  std::optional<double> Number(const Name& value) const;

  // Every match of the value against the pattern that is consistent with `roles`.
  std::vector<Roles> Matches(const Pattern& pattern, const Name& value, Roles roles = {}) const;

 private:
  std::vector<Roles> MatchesOfInputs(const std::vector<Pattern>& patterns, const Node& node,
                                     const Roles& roles) const;

  const Model& model_;
  const Outlines& outlines_;
  std::map<Name, const Node*> makers_;
  std::map<Name, int> readers_;
};

}  // namespace caffe::from_onnx
