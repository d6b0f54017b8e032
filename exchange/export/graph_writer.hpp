#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/tensor.hpp"
#include "exchange/onnx.pb.h"
#include "exchange/unique_names.hpp"

namespace caffe::to_onnx {

// The name of a value in the graph.
using Name = std::string;
using Names = std::vector<Name>;

// In a shape: a size that is known only when the graph runs, such as the batch size.
constexpr int64_t kFree = -1;
// As the end of a slice: the end of the axis.
constexpr int64_t kEnd = INT64_MAX;

// Thrown for a layer that cannot be exported with all the currently free sizes. The export then
// retries with fewer of them.
struct NeedsFixedSize : std::exception {};

// A value, with its shape.
struct Value {
  Name name;
  Shape shape;
  ElementType type = ElementType::kFloat32;

  int rank() const { return shape.rank(); }
  // The product of the sizes in [first, last), or kFree.
  int64_t Merged(int first, int last) const;
  int64_t Merged(int first) const { return Merged(first, rank()); }
  // Throws NeedsFixedSize if that size is free.
  int64_t Fixed(int axis) const;
};

struct Attribute {
  Attribute(const char* name, int64_t value);
  Attribute(const char* name, int value) : Attribute(name, int64_t{value}) {}
  Attribute(const char* name, float value);
  Attribute(const char* name, const char* value);
  Attribute(const char* name, const Shape& values);
  Attribute(const char* name, const onnx::GraphProto& value);
  explicit Attribute(onnx::AttributeProto stored) : proto(std::move(stored)) {}

  onnx::AttributeProto proto;
};
using Attributes = std::vector<Attribute>;

// What the graphs of one model share.
struct Target {
  int opset;
  int needed_opset;  // The highest opset passed to RequireOpset, or `opset`.
  UniqueNames names;
};

// Adds nodes to a graph, and hides the differences between opsets.
class GraphWriter {
 public:
  GraphWriter(Target* target, onnx::GraphProto* graph) : target_(target), graph_(graph) {}
  // A writer for a subgraph in an attribute. The subgraph can read this graph's values.
  GraphWriter Nested(onnx::GraphProto* graph) const;

  int opset() const { return target_->opset; }
  // These throw if the opset is too old, and name the opset required.
  void RequireOpset(int since, const std::string& what);
  void RequireType(ElementType type);
  // Sets the prefix for the names of the following nodes and values.
  void set_scope(const std::string& scope) { scope_ = scope; }
  Name NewName(const std::string& role) { return target_->names.Take(scope_ + "/" + role); }

  Name Op(const std::string& type, const Names& inputs, const Attributes& attributes = {});
  Names Ops(const std::string& type, const Names& inputs, int outputs,
            const Attributes& attributes = {});

  Name Constant(const Tensor& value, const std::string& role = "constant");
  Name NamedConstant(const Tensor& value, const Name& name);
  Name Scalar(double value) { return Constant(Tensor::Full({}, ElementType::kFloat32, value)); }
  Name Integer(int64_t value) { return Constant(Tensor::FromVector<int64_t>({}, {value})); }
  Name Integers(const std::vector<int64_t>& values);
  Name Integers(const Shape& values) { return Integers(std::vector(values.begin(), values.end())); }

  // scale * x + shift, with no node for a part that changes nothing.
  Name Affine(const Name& x, double scale, double shift);
  Name Cast(const Name& x, onnx::TensorProto::DataType type = onnx::TensorProto::FLOAT);
  // Adds a Cast only if the types differ, and reuses an earlier identical one.
  Name Converted(const Name& x, ElementType from, ElementType to);
  // Adds a QuantizeLinear to uint8 and its DequantizeLinear, or reuses an earlier identical pair.
  Name FakeQuantize(const Name& x, float scale, int zero_point);
  // The quantisation of the value, if it came from FakeQuantize.
  std::optional<Quantization> RoundingOf(const Name& value) const;
  Name Indices(const Value& x) { return Converted(x.name, x.type, ElementType::kInt64); }
  // These two throw NeedsFixedSize if more than one of the sizes that they are given is free.
  Value Reshape(const Value& x, const Shape& shape);
  // Reshapes the axes in [first, last) to `sizes`. A size of 0 keeps x's size at that position.
  Value ReplaceAxes(const Value& x, int first, int last, const Shape& sizes);
  Name ReshapeLike(const Value& x, const Value& model);
  Name Slice(const Name& x, const Shape& axes, const Shape& starts, const Shape& ends);
  Name Slice(const Name& x, int axis, int64_t start, int64_t end);
  Name Unsqueeze(const Name& x, const Shape& axes);
  Name Squeeze(const Name& x, const Shape& axes);
  Name Concat(const Names& parts, int axis);
  Names SplitEvenly(const Name& x, int axis, int parts);
  // `type` is ReduceSum or another Reduce operator. With no axes, no node is added.
  Name Reduce(const std::string& type, const Name& x, const Shape& axes, bool keep_axes);
  Name SumAll(const Name& x) { return Op("ReduceSum", {x}, {{"keepdims", 0}}); }
  Name Softmax(const Value& x, int axis);
  // The sizes of x in [first, last), and their product as a floating-point scalar.
  Name Sizes(const Value& x, int first, int last);
  Name Count(const Value& x, int first, int last);
  // The size of one axis, as an integer scalar.
  Name Size(const Value& x, int axis);
  // The integers from 0 up to the scalar `count`.
  Name Range(const Name& count) { return Op("Range", {Integer(0), count, Integer(1)}); }

 private:
  // For an operator whose axes became an input in the opset `since`.
  Name OpWithAxes(const std::string& type, const Name& x, const Shape& axes, int since,
                  Attributes attributes = {});

  Target* target_;
  onnx::GraphProto* graph_;
  std::string scope_;
  std::map<std::pair<Name, ElementType>, Name> casts_;
  std::map<std::tuple<Name, float, int>, Name> roundings_;
};

// Declares a tensor of `type`. The caller may add a shape.
onnx::TypeProto::Tensor* DeclareTensor(const Name& name, ElementType type,
                                       onnx::ValueInfoProto* info);

}  // namespace caffe::to_onnx
