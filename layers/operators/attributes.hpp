// The attributes and the constants of an OperatorParameter.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "base/tensor.hpp"
#include "proto/caffe.pb.h"

namespace caffe::operators {

using Integers = std::vector<int64_t>;

// Reads an operator's attributes. Throws if an attribute has the wrong type, or is missing and has
// no fallback.
class Attributes {
 public:
  // `param` outlives it.
  explicit Attributes(const OperatorParameter& param) : param_(param) {}

  const OperatorParameter& param() const { return param_; }
  const std::string& op() const { return param_.op(); }
  bool has(const std::string& name) const { return Find(name) != nullptr; }

  int64_t Int(const std::string& name) const;
  int64_t Int(const std::string& name, int64_t fallback) const;
  bool Flag(const std::string& name, bool fallback = false) const;
  float Float(const std::string& name, float fallback) const;
  std::string String(const std::string& name) const;
  // Throws unless it is one of `choices`, of which the first is the default.
  std::string Choice(const std::string& name, std::initializer_list<const char*> choices) const;
  Tensor TensorValue(const std::string& name) const;
  const OperatorParameter::Graph& Graph(const std::string& name) const;

  // A missing list is empty.
  Integers Ints(const std::string& name) const;
  std::vector<float> Floats(const std::string& name) const;
  std::vector<std::string> Strings(const std::string& name) const;
  // Throws unless there are `count` values, each at least `least` and small enough that products do
  // not overflow.
  Shape Sizes(const std::string& name, int count, int64_t fallback, int64_t least) const;

 private:
  const OperatorParameter::Attribute* Find(const std::string& name) const;
  const OperatorParameter::Attribute& Required(const std::string& name, int field) const;

  const OperatorParameter& param_;
};

// `node "NAME" (OP)`.
std::string Describe(const OperatorParameter::Node& node);

// Adds the attribute, or clears it if it exists.
OperatorParameter::Attribute* SetAttribute(const std::string& name, OperatorParameter* param);
void RemoveAttribute(const std::string& name, OperatorParameter* param);

// Throws if its elements do not fill its shape.
Tensor TensorOf(const OperatorParameter::Constant& constant);
OperatorParameter::Constant ConstantOf(const Tensor& tensor);

}  // namespace caffe::operators
