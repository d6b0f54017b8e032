// Operations that only move elements, of any type. Most are views, and copy nothing.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// A distinct value with the same elements as x.
Value Identity(Value x);
// The elements in row-major order, under another shape.
Value Reshape(Value x, const Shape& shape);
// A matrix with a row for each position along the axes before `axis`.
Value Flatten(Value x, int axis);
// Axis i of the result is axis order[i] of x.
Value Transpose(Value x, const Shape& order);
// Swaps the last two axes.
Value Transpose(Value x);
// Repeats axes of size 1, and adds axes in front, as NumPy does.
Value Expand(Value x, const Shape& shape);
// The block of `sizes` that begins at `starts`. Each has an entry for every axis.
Value Slice(Value x, const Shape& starts, const Shape& sizes);
Value Slice(Value x, int axis, int64_t start, int64_t length);
// Zeros of `shape`, with x as the block that begins at `starts`.
Value Pad(Value x, const Shape& starts, const Shape& shape);
// Consecutive slices of these lengths, which add up to the size of the axis.
Values Split(Value x, int axis, const std::vector<int64_t>& lengths);
// Joins values that differ only along `axis`.
Value Concat(const Values& parts, int axis);
// A contiguous version of x, so that several kernels need not each make their own copy.
Value Dense(Value x);
// The gradient passes through a Cast unchanged, and so keeps the net's type.
Value Cast(Value x, ElementType element);
// The same elements, through which no gradient flows.
Value StopGradient(Value x);
// The elements of x, but the gradient flows to `surrogate` instead, which has the same shape.
Value WithGradientOf(Value x, Value surrogate);

// The operations that passes need to match.

class TransposeOp final : public Operation {
 public:
  explicit TransposeOp(const Shape& order) : order_(order) {}

  const Shape& order() const { return order_; }

  const char* name() const override { return "Transpose"; }
  std::string attributes() const override;
  Types Infer(const Values& x) const override;
  Tensors Run(const Call& x) const override { return {x[0].Permute(order_)}; }
  Values Gradient(const Backprop& node) const override;
  bool is_view() const override { return true; }

 private:
  Shape order_;
};

class DenseOp final : public Operation {
 public:
  const char* name() const override { return "Dense"; }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override { return {x.context().Dense(x[0])}; }
  Values Gradient(const Backprop& node) const override { return node.dy; }
  bool is_view() const override { return true; }
};

class IdentityOp final : public Operation {
 public:
  explicit IdentityOp(bool passes_gradient) : passes_gradient_(passes_gradient) {}

  const char* name() const override { return passes_gradient_ ? "Identity" : "StopGradient"; }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override { return {x[0]}; }
  Values Gradient(const Backprop& node) const override {
    return passes_gradient_ ? node.dy : Values();
  }
  bool is_view() const override { return true; }

 private:
  bool passes_gradient_;
};

class ReshapeOp final : public Operation {
 public:
  explicit ReshapeOp(const Shape& shape) : shape_(shape) {}

  const char* name() const override { return "Reshape"; }
  Types Infer(const Values& x) const override;
  Tensors Run(const Call& x) const override;
  Values Gradient(const Backprop& node) const override {
    return {Reshape(node.dy[0], node.x[0].shape())};
  }
  bool is_view() const override { return true; }
  bool only_selects() const override { return true; }

 private:
  Shape shape_;
};

class ConcatOp final : public Operation {
 public:
  // `in_place` says that the parts were written side by side, so that nothing is copied.
  explicit ConcatOp(int axis, bool in_place = false) : axis_(axis), in_place_(in_place) {}

  int axis() const { return axis_; }

  const char* name() const override { return "Concat"; }
  std::string attributes() const override;
  Types Infer(const Values& x) const override;
  Tensors Run(const Call& x) const override;
  Values Gradient(const Backprop& node) const override;
  int aliased_input() const override { return in_place_ ? 0 : -1; }
  bool only_selects() const override { return true; }

 private:
  int axis_;
  bool in_place_;
};

}  // namespace caffe::graph
