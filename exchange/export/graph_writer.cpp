#include "exchange/export/graph_writer.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "exchange/axes.hpp"
#include "exchange/onnx_tensor.hpp"

namespace caffe::to_onnx {
namespace {

onnx::AttributeProto NewAttribute(const char* name, onnx::AttributeProto::AttributeType type) {
  onnx::AttributeProto attribute;
  attribute.set_name(name);
  attribute.set_type(type);
  return attribute;
}

}  // namespace

int64_t Value::Merged(int first, int last) const {
  const Shape part = shape.Sub(first, last);
  return std::count(part.begin(), part.end(), kFree) > 0 ? kFree : part.count();
}

int64_t Value::Fixed(int axis) const {
  DOPPIO_REQUIRE(shape[axis] != kFree,
                 "the size of its axis {} must be known. Fix the batch size with --input_shape.",
                 axis);
  return shape[axis];
}

Attribute::Attribute(const char* name, int64_t value)
    : proto(NewAttribute(name, onnx::AttributeProto::INT)) {
  proto.set_i(value);
}

Attribute::Attribute(const char* name, float value)
    : proto(NewAttribute(name, onnx::AttributeProto::FLOAT)) {
  proto.set_f(value);
}

Attribute::Attribute(const char* name, const char* value)
    : proto(NewAttribute(name, onnx::AttributeProto::STRING)) {
  proto.set_s(value);
}

Attribute::Attribute(const char* name, const Shape& values)
    : proto(NewAttribute(name, onnx::AttributeProto::INTS)) {
  proto.mutable_ints()->Add(values.begin(), values.end());
}

Attribute::Attribute(const char* name, const onnx::GraphProto& value)
    : proto(NewAttribute(name, onnx::AttributeProto::GRAPH)) {
  *proto.mutable_g() = value;
}

GraphWriter GraphWriter::Nested(onnx::GraphProto* graph) const {
  GraphWriter nested = *this;
  nested.graph_ = graph;
  return nested;
}

Name GraphWriter::Op(const std::string& type, const Names& inputs, const Attributes& attributes) {
  return Ops(type, inputs, 1, attributes)[0];
}

Names GraphWriter::Ops(const std::string& type, const Names& inputs, int outputs,
                       const Attributes& attributes) {
  onnx::NodeProto& node = *graph_->add_node();
  node.set_op_type(type);
  node.mutable_input()->Add(inputs.begin(), inputs.end());
  for (int i = 0; i < outputs; ++i) {
    node.add_output(NewName(type));
  }
  node.set_name(node.output(0));
  for (const Attribute& attribute : attributes) {
    *node.add_attribute() = attribute.proto;
  }
  return {node.output().begin(), node.output().end()};
}

Name GraphWriter::Constant(const Tensor& value, const std::string& role) {
  onnx::TensorProto& stored = *graph_->add_initializer() = ToOnnxTensor(value);
  stored.set_name(NewName(role));
  return stored.name();
}

Name GraphWriter::Integers(const std::vector<int64_t>& values) {
  return Constant(Tensor::FromVector({static_cast<int64_t>(values.size())}, values));
}

Name GraphWriter::Affine(const Name& x, double scale, double shift) {
  const Name scaled = scale == 1 ? x : Op("Mul", {x, Scalar(scale)});
  return shift == 0 ? scaled : Op("Add", {scaled, Scalar(shift)});
}

Name GraphWriter::Cast(const Name& x, onnx::TensorProto::DataType type) {
  return Op("Cast", {x}, {{"to", type}});
}

Value GraphWriter::Reshape(const Value& x, const Shape& shape) {
  if (x.shape == shape) {
    return x;
  }
  // ONNX infers one size, and copies those that are given as 0.
  Shape sizes = shape;
  const auto unknown = [&] { return std::count(sizes.begin(), sizes.end(), kFree); };
  for (int axis = 0; axis < std::min(x.rank(), shape.rank()) && unknown() > 1; ++axis) {
    if (shape[axis] == kFree && x.shape[axis] == kFree) {
      sizes[axis] = 0;
    }
  }
  DOPPIO_REQUIRE(unknown() <= 1, "it moves several free sizes. Fix them with --input_shape.");
  return {Op("Reshape", {x.name, Integers(sizes)}), shape};
}

Name GraphWriter::Slice(const Name& x, const Shape& axes, const Shape& starts, const Shape& ends) {
  return axes.rank() == 0 ? x : Op("Slice", {x, Integers(starts), Integers(ends), Integers(axes)});
}

Name GraphWriter::Slice(const Name& x, int axis, int64_t start, int64_t end) {
  return Slice(x, Shape{axis}, Shape{start}, Shape{end});
}

Name GraphWriter::Unsqueeze(const Name& x, const Shape& axes) {
  return OpWithAxes("Unsqueeze", x, axes, 13);
}

Name GraphWriter::Squeeze(const Name& x, const Shape& axes) {
  return OpWithAxes("Squeeze", x, axes, 13);
}

Name GraphWriter::Concat(const Names& parts, int axis) {
  return parts.size() == 1 ? parts[0] : Op("Concat", parts, {{"axis", axis}});
}

Names GraphWriter::SplitEvenly(const Name& x, int axis, int parts) {
  Attributes attributes = {{"axis", axis}};
  if (opset_ >= 18) {
    attributes.emplace_back("num_outputs", parts);
  }
  return Ops("Split", {x}, parts, attributes);
}

Name GraphWriter::Reduce(const std::string& type, const Name& x, const Shape& axes,
                         bool keep_axes) {
  return OpWithAxes(type, x, axes, type == "ReduceSum" ? 13 : 18,
                    {{"keepdims", keep_axes ? 1 : 0}});
}

Name GraphWriter::Softmax(const Value& x, int axis) {
  // Before opset 13, Softmax takes all the axes from `axis` on as one.
  if (opset_ >= 13 || x.Merged(axis + 1) == 1) {
    return Op("Softmax", {x.name}, {{"axis", axis}});
  }
  const int last = x.rank() - 1;
  const Attribute swap = {"perm", AxesBetween(0, x.rank()).With(axis, last).With(last, axis)};
  const Name y = Op("Softmax", {Op("Transpose", {x.name}, {swap})}, {{"axis", last}});
  return Op("Transpose", {y}, {swap});
}

Name GraphWriter::Sizes(const Value& x, int first, int last) {
  return x.Merged(first, last) == kFree ? Slice(Op("Shape", {x.name}), 0, first, last)
                                        : Integers(x.shape.Sub(first, last));
}

Name GraphWriter::Count(const Value& x, int first, int last) {
  const int64_t count = x.Merged(first, last);
  return count == kFree ? Cast(Op("ReduceProd", {Sizes(x, first, last)}, {{"keepdims", 0}}))
                        : Scalar(count);
}

Name GraphWriter::OpWithAxes(const std::string& type, const Name& x, const Shape& axes, int since,
                             Attributes attributes) {
  if (axes.rank() == 0) {
    return x;
  }
  if (opset_ >= since) {
    return Op(type, {x, Integers(axes)}, attributes);
  }
  attributes.emplace_back("axes", axes);
  return Op(type, {x}, attributes);
}

onnx::TypeProto::Tensor* DeclareTensor(const Name& name, ElementType type,
                                       onnx::ValueInfoProto* info) {
  info->set_name(name);
  onnx::TypeProto::Tensor* const tensor = info->mutable_type()->mutable_tensor_type();
  tensor->set_elem_type(ToOnnxType(type));
  return tensor;
}

}  // namespace caffe::to_onnx
