#pragma once

#include <cstdint>
#include <string>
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

// A value, with its shape.
struct Value {
  Name name;
  Shape shape;

  int rank() const { return shape.rank(); }
  // The product of the sizes in [first, last), or kFree.
  int64_t Merged(int first, int last) const;
  int64_t Merged(int first) const { return Merged(first, rank()); }
  // Throws if that size is free.
  int64_t Fixed(int axis) const;
};

struct Attribute {
  Attribute(const char* name, int64_t value);
  Attribute(const char* name, int value) : Attribute(name, int64_t{value}) {}
  Attribute(const char* name, float value);
  Attribute(const char* name, const char* value);
  Attribute(const char* name, const Shape& values);
  Attribute(const char* name, const onnx::GraphProto& value);

  onnx::AttributeProto proto;
};
using Attributes = std::vector<Attribute>;

// Adds nodes to a graph, and hides how their spelling differs from one opset to the next.
class GraphWriter {
 public:
  GraphWriter(int opset, UniqueNames* names, onnx::GraphProto* graph)
      : opset_(opset), names_(names), graph_(graph) {}
  // For the graph in an attribute. It sees this graph's values.
  GraphWriter Nested(onnx::GraphProto* graph) const;

  int opset() const { return opset_; }
  // What the names of the next nodes and values begin with.
  void set_scope(const std::string& scope) { scope_ = scope; }
  Name NewName(const std::string& role) { return names_->Take(scope_ + "/" + role); }

  Name Op(const std::string& type, const Names& inputs, const Attributes& attributes = {});
  Names Ops(const std::string& type, const Names& inputs, int outputs,
            const Attributes& attributes = {});

  Name Constant(const Tensor& value, const std::string& role = "constant");
  Name Scalar(double value) { return Constant(Tensor::Full({}, ElementType::kFloat32, value)); }
  Name Integer(int64_t value) { return Constant(Tensor::FromVector<int64_t>({}, {value})); }
  Name Integers(const std::vector<int64_t>& values);
  Name Integers(const Shape& values) { return Integers(std::vector(values.begin(), values.end())); }

  // scale * x + shift, with no node for a part that changes nothing.
  Name Affine(const Name& x, double scale, double shift);
  Name Cast(const Name& x, onnx::TensorProto::DataType type = onnx::TensorProto::FLOAT);
  // Of the free sizes in `shape`, all but one must be where x has them.
  Value Reshape(const Value& x, const Shape& shape);
  Name Slice(const Name& x, const Shape& axes, const Shape& starts, const Shape& ends);
  Name Slice(const Name& x, int axis, int64_t start, int64_t end);
  Name Unsqueeze(const Name& x, const Shape& axes);
  Name Squeeze(const Name& x, const Shape& axes);
  Name Concat(const Names& parts, int axis);
  Names SplitEvenly(const Name& x, int axis, int parts);
  // `type` is ReduceSum or one of its kin. No axes means no node.
  Name Reduce(const std::string& type, const Name& x, const Shape& axes, bool keep_axes);
  Name SumAll(const Name& x) { return Op("ReduceSum", {x}, {{"keepdims", 0}}); }
  Name Softmax(const Value& x, int axis);
  // The sizes of x in [first, last), and their product as a real scalar.
  Name Sizes(const Value& x, int first, int last);
  Name Count(const Value& x, int first, int last);

 private:
  // For an operator whose axes became an input in the opset `since`.
  Name OpWithAxes(const std::string& type, const Name& x, const Shape& axes, int since,
                  Attributes attributes = {});

  int opset_;
  UniqueNames* names_;
  onnx::GraphProto* graph_;
  std::string scope_;
};

// Names a tensor of `type`; a shape is for the caller to add.
onnx::TypeProto::Tensor* DeclareTensor(const Name& name, ElementType type,
                                       onnx::ValueInfoProto* info);

}  // namespace caffe::to_onnx
