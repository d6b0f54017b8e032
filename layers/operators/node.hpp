// The argument of an operator's lowering function.
//
// Integers and booleans keep their types. ONNX's FLOAT is the net's type. Half and double precision
// are kept by operators that only move elements, and are otherwise converted to the net's type.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "framework/lowering.hpp"
#include "kernels/kernel.hpp"
#include "layers/operators/attributes.hpp"

namespace caffe::operators {

using graph::Value;
using graph::Values;

// The maximum size of a spatial axis, or of an axis that an operator creates. With this limit,
// positions fit in 64 bits even with strides and dilations.
constexpr int64_t kLongestAxis = int64_t{1} << 31;

// The parts of the Operator layer that its operator, and those in its subgraphs, can use.
struct Host {
  Lowering* lowering;
  std::function<Random()> draw;
  // The random generators of the operators that have a seed. They persist across compilations.
  std::map<const OperatorParameter*, Random>* streams;
};

// The values that a graph can read by name.
struct Scope {
  const Scope* outer = nullptr;
  std::map<std::string, Value> values = {};

  // Throws if there is none.
  Value Find(const std::string& name) const;
};

// One use of an operator. Its accessors throw if an input or attribute is missing or has the wrong
// type.
class Node : public Attributes {
 public:
  // An input that is left out is undefined. `host` and `scope` outlive the node.
  Node(const OperatorParameter& param, Values inputs, int output_count, const Host& host,
       const Scope& scope);

  // How many outputs are asked for. A function may return more.
  int output_count() const { return output_count_; }
  int input_count() const { return static_cast<int>(inputs_.size()); }
  bool has_input(int index) const { return index < input_count() && inputs_[index].defined(); }
  // In its own element type.
  Value input(int index) const;
  // All the inputs. Throws if there are none, or if one is omitted.
  const Values& inputs() const;
  // In the net's type.
  Value real(int index) const;
  Value real_or_none(int index) const { return has_input(index) ? real(index) : Value(); }

  ElementType real_type() const { return host_.lowering->real_type(); }
  // The type that ONNX names by `code`.
  ElementType TypeNamed(int64_t code) const;
  // Converts the values to a common type to compute in. Data layers output integers as
  // floating-point numbers, so a mix of integers and floating-point values becomes floating point.
  // If all are doubles they stay doubles, although every gradient has the net's type: pass those
  // only to operations that move elements or accept any type, as in ops/typed.
  Values PromoteTypes(const Values& values) const;

  // For a value that determines a shape or a branch: whether it is known at compile time, and its
  // elements. See Lowering::Read for the cost.
  bool IsKnownFromShapes(Value value) const { return host_.lowering->IsKnownFromShapes(value); }
  Tensor Read(Value value) const { return host_.lowering->Read(value); }
  // The elements of an input, or none if it is omitted. Throws if there are more than 2^20.
  Integers ReadInts(int index) const;
  // The elements of a required input. Throws if one is negative, or their product overflows.
  Shape ReadShape(int index) const;
  // The only element of an input.
  int64_t ReadInt(int index) const;
  double ReadNumber(int index, double fallback) const;

  // Float32 elements get the net's type.
  Value Constant(const Tensor& elements) const;
  Value Constant(const Integers& list) const;
  Value Scalar(double number, ElementType type) const;
  // A new key at each forward pass. A node with the attribute `seed` has its own random generator,
  // which starts from `seed_bits` when the net is built.
  Value RandomKey(uint64_t seed_bits) const;

  const Host& host() const { return host_; }
  const Scope& scope() const { return scope_; }

 private:
  Values inputs_;
  int output_count_;
  const Host& host_;
  const Scope& scope_;
};

// The index of an axis that may count from the end. Throws if it is out of range for `rank`.
int AxisOf(int64_t axis, int rank);
// The same for several, which must differ.
Shape AxesOf(const Integers& axes, int rank);
// 0, 1, ..., count - 1.
Integers FirstAxes(size_t count);

// For an attribute, such as stash_type, that names a type to compute in. Any floating-point type is
// accepted, since it differs from the net's only in rounding.
void RequireRealType(const Node& node, const char* attribute);

}  // namespace caffe::operators
