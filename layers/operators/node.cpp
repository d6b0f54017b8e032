#include "layers/operators/node.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/check.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/shape.hpp"
#include "layers/operators/element_codes.hpp"

namespace caffe::operators {

Value Scope::Find(const std::string& name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
    if (const auto found = scope->values.find(name); found != scope->values.end()) {
      return found->second;
    }
  }
  Fail("\"{}\" is used, but no earlier node makes it.", name);
}

Node::Node(const OperatorParameter& param, Values inputs, int output_count, const Host& host,
           const Scope& scope)
    : Attributes(param),
      inputs_(std::move(inputs)),
      output_count_(output_count),
      host_(host),
      scope_(scope) {}

Value Node::input(int index) const {
  DOPPIO_REQUIRE(has_input(index), "it lacks input number {}.", index + 1);
  return inputs_[index];
}

const Values& Node::inputs() const {
  for (int i = 0; i < std::max(input_count(), 1); ++i) {
    input(i);
  }
  return inputs_;
}

Value Node::real(int index) const { return graph::Cast(input(index), real_type()); }

ElementType Node::TypeNamed(int64_t code) const {
  const ElementType type = TypeOfCode(code);
  return type == ElementType::kFloat32 ? real_type() : type;
}

Values Node::PromoteTypes(const Values& values) const {
  const auto all = [&](auto holds) {
    return std::all_of(values.begin(), values.end(), [&](Value x) { return holds(x.element()); });
  };
  const ElementType first = values.front().element();
  ElementType common = all(IsInteger) ? ElementType::kInt64 : real_type();
  if (all([&](ElementType type) { return type == first; }) &&
      (IsInteger(first) || first == ElementType::kFloat64)) {
    common = first;
  }
  Values alike;
  for (const Value value : values) {
    alike.push_back(graph::Cast(value, common));
  }
  return alike;
}

Integers Node::ReadInts(int index) const {
  // A broadcast view may have any number of elements, and takes no memory.
  constexpr int64_t kMostInts = 1 << 20;
  if (!has_input(index)) {
    return {};
  }
  DOPPIO_REQUIRE(input(index).count() <= kMostInts,
                 "its input number {} is {}, but may have at most {} numbers.", index + 1,
                 input(index).shape(), kMostInts);
  return Read(input(index)).ToVector<int64_t>();
}

Shape Node::ReadShape(int index) const {
  input(index);
  const Integers sizes = ReadInts(index);
  const Shape shape(sizes.begin(), sizes.end());
  shape.count();
  return shape;
}

int64_t Node::ReadInt(int index) const {
  DOPPIO_REQUIRE(input(index).count() == 1, "its input number {} is {}, but must be one number.",
                 index + 1, input(index).shape());
  return ReadInts(index).front();
}

double Node::ReadNumber(int index, double fallback) const {
  return has_input(index) ? Read(input(index)).Item() : fallback;
}

Value Node::Constant(const Tensor& elements) const {
  const bool is_real = elements.type() == ElementType::kFloat32;
  return graph::Constant(host_.lowering->graph(), is_real ? elements.To(real_type()) : elements);
}

Value Node::Constant(const Integers& list) const {
  return Constant(Tensor::FromVector({static_cast<int64_t>(list.size())}, list));
}

Value Node::Scalar(double number, ElementType type) const {
  return graph::Constant(host_.lowering->graph(), Tensor::Full({}, type, number));
}

Value Node::RandomKey(uint64_t seed_bits) const {
  if (!has("seed")) {
    return host_.lowering->RandomKey(host_.draw);
  }
  Random* const stream = &host_.streams->try_emplace(&param(), seed_bits).first->second;
  return host_.lowering->RandomKey([stream] { return stream->Fork(); });
}

int AxisOf(int64_t axis, int rank) {
  DOPPIO_REQUIRE(axis >= -rank && axis < rank, "there is no axis {} among {}.", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shape AxesOf(const Integers& axes, int rank) {
  Shape indices;
  for (const int64_t axis : axes) {
    const int index = AxisOf(axis, rank);
    DOPPIO_REQUIRE(std::count(indices.begin(), indices.end(), index) == 0,
                   "it names the axis {} twice.", index);
    indices.Append(index);
  }
  return indices;
}

Integers FirstAxes(size_t count) {
  Integers axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

void RequireRealType(const Node& node, const char* attribute) {
  DOPPIO_REQUIRE(!IsInteger(TypeOfCode(node.Int(attribute, 1))), "{} must name a floating type.",
                 attribute);
}

}  // namespace caffe::operators
