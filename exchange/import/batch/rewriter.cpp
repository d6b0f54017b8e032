#include "exchange/import/batch/rewriter.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/check.hpp"

namespace caffe::from_onnx {

bool RepeatsAlong(int axis, const Tensor& constant) {
  const Tensor all = constant.To(constant.type());
  const Tensor repeated = all.Slice(axis, 0, 1).Broadcast(all.shape()).Clone();
  return std::memcmp(all.raw_data(), repeated.raw_data(), all.bytes()) == 0;
}

BatchRewriter::BatchRewriter(int64_t batch, Outlines outlines, Model* model)
    : batch_(batch), outlines_(std::move(outlines)), model_(*model) {}

std::optional<BatchAxis> BatchRewriter::PlaceOf(const Name& value) const {
  const auto found = places_.find(value);
  return found == places_.end() ? std::nullopt : std::optional(found->second);
}

void BatchRewriter::AddInput(const Name& input) {
  first_input_ = first_input_.empty() ? input : first_input_;
  places_[input] = {0};
}

void BatchRewriter::Add(const Node& node, std::optional<BatchAxis> place) {
  const Names inputs = ReadBy(node);
  const bool follows = std::any_of(inputs.begin(), inputs.end(), [&](const Name& input) {
    return FollowsSizes(input) || PlaceOf(input);
  });
  for (const Name& output : node.output()) {
    if (place) {
      places_[output] = *place;
    } else if (follows) {
      following_.insert(output);
    }
  }
  *model_.graph.add_node() = node;
}

Name BatchRewriter::AddConstant(const Tensor& value) {
  Name name = model_.AddConstant(value);
  outlines_[name] = {ShapeKnowledge::kData, value.shape(), value.type(), value};
  return name;
}

Name BatchRewriter::AddStep(const Node& reader, const char* op, const Names& inputs,
                            const char* attribute, int64_t i) {
  Node node = model_.NewNode(reader.name() + "/" + op, op, inputs);
  if (attribute != nullptr) {
    SetAttribute(attribute, &node)->set_i(i);
  }
  *model_.graph.add_node() = node;
  return node.output(0);
}

Name BatchRewriter::SizesFor(const Node& reader, const Integers& sizes, int axis) {
  DOPPIO_REQUIRE(sizes[axis] % batch_ == 0, "its size of {} is no multiple of the batch.",
                 sizes[axis]);
  Name size = AddStep(reader, "Shape", {first_input_}, "end", 1);
  if (sizes[axis] != batch_) {
    size = AddStep(reader, "Mul", {size, model_.AddConstant(Integers{sizes[axis] / batch_})});
  }
  Names parts = {size};
  if (axis > 0) {
    parts.insert(parts.begin(), model_.AddConstant(Integers(sizes.begin(), sizes.begin() + axis)));
  }
  if (axis + 1 < static_cast<int>(sizes.size())) {
    parts.push_back(model_.AddConstant(Integers(sizes.begin() + axis + 1, sizes.end())));
  }
  return AddStep(reader, "Concat", parts, "axis", 0);
}

Name BatchRewriter::Collapsed(const Name& shared, int axis) {
  if (ShapeOf(shared)[axis] == 1) {
    return shared;
  }
  const Constant* const constant = model_.FindConstant(shared);
  DOPPIO_REQUIRE(constant != nullptr && !constant->trains && RepeatsAlong(axis, constant->value),
                 "it has other numbers for each item.");
  return AddConstant(constant->value.Slice(axis, 0, 1).Clone());
}

Name BatchRewriter::Repeated(const Node& reader, const Name& shared, BatchAxis place,
                             int64_t size) {
  const Shape shape = ShapeOf(shared).With(place.axis, size);
  Integers sizes(shape.rank(), 1);
  sizes[place.axis] = size;
  const Name one = Collapsed(shared, place.axis);
  Name repeated = AddStep(reader, "Expand", {one, SizesFor(reader, sizes, place.axis)});
  outlines_[repeated] = {ShapeKnowledge::kShape, shape, OutlineOf(shared).type};
  places_[repeated] = place;
  return repeated;
}

}  // namespace caffe::from_onnx
