#pragma once

#include <map>
#include <optional>
#include <set>

#include "exchange/import/outline.hpp"

namespace caffe::from_onnx {

// Where the batch axis is in a value. It may have been merged with other axes: each item then has
// `inner` consecutive positions, and the whole sequence of items may repeat.
struct BatchAxis {
  int axis;
  int64_t inner = 1;

  bool operator==(const BatchAxis& other) const {
    return axis == other.axis && inner == other.inner;
  }
};

// Whether every slice along the axis is the same.
bool RepeatsAlong(int axis, const Tensor& constant);

// Rebuilds a graph for any batch size, and tracks which values have a batch axis ("hold items").
// The other values are shared by all items.
class BatchRewriter {
 public:
  // `outlines` are those of the old graph, for a batch of `batch`. Nodes are added to `model`.
  BatchRewriter(int64_t batch, Outlines outlines, Model* model);

  int64_t batch() const { return batch_; }
  Model& model() const { return model_; }
  const ValueOutline& OutlineOf(const Name& value) const { return outlines_.at(value); }
  const Shape& ShapeOf(const Name& value) const { return OutlineOf(value).shape; }
  std::optional<BatchAxis> PlaceOf(const Name& value) const;
  // Whether the model already computes the value from the run-time shapes of batched values.
  bool FollowsSizes(const Name& value) const { return following_.count(value) > 0; }

  void AddInput(const Name& input);
  // Adds a node whose outputs all have their batch axis at `place`.
  void Add(const Node& node, std::optional<BatchAxis> place);
  void SetPlace(const Name& value, BatchAxis place) { places_[value] = place; }
  Name AddConstant(const Tensor& value);

  // `sizes` as a value, in which the entry at `axis` grows with the batch.
  Name SizesFor(const Node& reader, const Integers& sizes, int axis);
  // The shared value with size 1 at `axis`. Throws unless it already has size 1 there, or all its
  // slices along the axis are equal.
  Name Collapsed(const Name& shared, int axis);
  // The same, and then repeated for each of `size` positions, which hold items at `place`.
  Name Repeated(const Node& reader, const Name& shared, BatchAxis place, int64_t size);

 private:
  Name AddStep(const Node& reader, const char* op, const Names& inputs,
               const char* attribute = nullptr, int64_t i = 0);

  const int64_t batch_;
  Outlines outlines_;
  Model& model_;
  Name first_input_;
  std::map<Name, BatchAxis> places_;
  std::set<Name> following_;
};

}  // namespace caffe::from_onnx
