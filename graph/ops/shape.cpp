#include "graph/ops/shape.hpp"

#include <numeric>
#include <optional>

#include "base/check.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/reduction.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe::graph {
namespace {

// The strides with which `x`, which is not empty, can be seen under `shape`, if there are any.
std::optional<Shape> StridesAs(const Tensor& x, const Shape& shape) {
  Shape strides = shape;
  int old_axis = x.rank();
  // What is left of the evenly spaced elements of the old axes so far.
  int64_t left = 1;
  int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    while (left % shape[axis] != 0) {
      const int64_t size = x.shape()[--old_axis];
      if (left == 1) {
        stride = x.strides()[old_axis];
      } else if (size > 1 && x.strides()[old_axis] != stride * left) {
        return std::nullopt;
      }
      left *= size;
    }
    strides[axis] = stride;
    stride *= shape[axis];
    left /= shape[axis];
  }
  return strides;
}

class ExpandOp final : public Operation {
 public:
  explicit ExpandOp(const Shape& shape) : shape_(shape) {}

  const char* name() const override { return "Expand"; }
  Types Infer(const Values& x) const override {
    DOPPIO_REQUIRE(BroadcastShapes(x[0].shape(), shape_) == shape_, "cannot broadcast {} to {}.",
                   x[0].shape(), shape_);
    return {{shape_, x[0].element()}};
  }
  Tensors Run(const Call& x) const override { return {x[0].Broadcast(shape_)}; }
  Values Gradient(const Backprop& node) const override {
    return {SumTo(node.dy[0], node.x[0].shape())};
  }
  bool is_view() const override { return true; }

 private:
  Shape shape_;
};

void RequireBlock(const Shape& whole, const Shape& starts, const Shape& sizes) {
  bool fits = starts.rank() == whole.rank() && sizes.rank() == whole.rank();
  for (int axis = 0; fits && axis < whole.rank(); ++axis) {
    fits = starts[axis] >= 0 && sizes[axis] >= 0 && sizes[axis] <= whole[axis] - starts[axis];
  }
  DOPPIO_REQUIRE(fits, "a block of {} at ({}) does not fit in {}.", sizes, fmt::join(starts, ", "),
                 whole);
}

Tensor BlockOf(Tensor whole, const Shape& starts, const Shape& sizes) {
  for (int axis = 0; axis < sizes.rank(); ++axis) {
    whole = whole.Slice(axis, starts[axis], sizes[axis]);
  }
  return whole;
}

class SliceOp final : public Operation {
 public:
  SliceOp(const Shape& starts, const Shape& sizes) : starts_(starts), sizes_(sizes) {}

  const char* name() const override { return "Slice"; }
  std::string attributes() const override {
    return fmt::format("starts={}", fmt::join(starts_, ","));
  }
  Types Infer(const Values& x) const override {
    RequireBlock(x[0].shape(), starts_, sizes_);
    return {{sizes_, x[0].element()}};
  }
  Tensors Run(const Call& x) const override { return {BlockOf(x[0], starts_, sizes_)}; }
  Values Gradient(const Backprop& node) const override {
    return {Pad(node.dy[0], starts_, node.x[0].shape())};
  }
  bool is_view() const override { return true; }

 private:
  Shape starts_;
  Shape sizes_;
};

class PadOp final : public Operation {
 public:
  PadOp(const Shape& starts, const Shape& shape) : starts_(starts), shape_(shape) {}

  const char* name() const override { return "Pad"; }
  std::string attributes() const override {
    return fmt::format("starts={}", fmt::join(starts_, ","));
  }
  Types Infer(const Values& x) const override {
    RequireBlock(shape_, starts_, x[0].shape());
    return {{shape_, x[0].element()}};
  }
  Tensors Run(const Call& x) const override {
    const Tensor y = x.context().Zeros(shape_, x[0].type(), x[0].layout());
    BlockOf(y, starts_, x[0].shape()).CopyFrom(x[0]);
    return {y};
  }
  Values Gradient(const Backprop& node) const override {
    return {Slice(node.dy[0], starts_, node.x[0].shape())};
  }

 private:
  Shape starts_;
  Shape shape_;
};

// Its gradient joins the parts in one pass, where a Slice for each would pad and add them.
class SplitOp final : public Operation {
 public:
  SplitOp(int axis, std::vector<int64_t> lengths) : axis_(axis), lengths_(std::move(lengths)) {}

  const char* name() const override { return "Split"; }
  std::string attributes() const override { return fmt::format("axis={}", axis_); }
  Types Infer(const Values& x) const override {
    DOPPIO_REQUIRE(
        std::accumulate(lengths_.begin(), lengths_.end(), int64_t{0}) == x[0].size(axis_),
        "cannot cut axis {} of {} into {}.", axis_, x[0].shape(), fmt::join(lengths_, ", "));
    Types types;
    for (const int64_t length : lengths_) {
      types.push_back({x[0].shape().With(axis_, length), x[0].element()});
    }
    return types;
  }
  Tensors Run(const Call& x) const override {
    Tensors parts;
    int64_t start = 0;
    for (const int64_t length : lengths_) {
      parts.push_back(x[0].Slice(axis_, start, length));
      start += length;
    }
    return parts;
  }
  Values Gradient(const Backprop& node) const override {
    const Value any = *std::find_if(node.dy.begin(), node.dy.end(), std::mem_fn(&Value::defined));
    Values parts = node.dy;
    for (size_t i = 0; i < parts.size(); ++i) {
      parts[i] = parts[i].defined() ? parts[i] : Full(any, node.y[i].shape(), 0);
    }
    return {Concat(parts, axis_)};
  }
  bool is_view() const override { return true; }

 private:
  int axis_;
  std::vector<int64_t> lengths_;
};

class CastOp final : public Operation {
 public:
  explicit CastOp(ElementType element) : element_(element) {}

  const char* name() const override { return "Cast"; }
  Types Infer(const Values& x) const override { return {{x[0].shape(), element_}}; }
  Tensors Run(const Call& x) const override {
    const Tensor y = x.context().Empty(x[0].shape(), element_, x[0].layout());
    y.CopyFrom(x[0]);
    return {y};
  }
  Values Gradient(const Backprop& node) const override { return node.dy; }

 private:
  ElementType element_;
};

class WithGradientOfOp final : public Operation {
 public:
  const char* name() const override { return "WithGradientOf"; }
  Types Infer(const Values& x) const override {
    DOPPIO_REQUIRE(x[0].shape() == x[1].shape(), "a value of {} cannot stand for one of {}.",
                   x[1].shape(), x[0].shape());
    return {x[0].type()};
  }
  Tensors Run(const Call& x) const override { return {x[0]}; }
  Values Gradient(const Backprop& node) const override { return {Value(), node.dy[0]}; }
  int aliased_input() const override { return 0; }
};

}  // namespace

std::string TransposeOp::attributes() const {
  return fmt::format("perm={}", fmt::join(order_, ","));
}

Types TransposeOp::Infer(const Values& x) const {
  return {{Tensor::Borrow(nullptr, x[0].shape(), x[0].element()).Permute(order_).shape(),
           x[0].element()}};
}

Values TransposeOp::Gradient(const Backprop& node) const {
  Shape inverse = order_;
  for (int axis = 0; axis < order_.rank(); ++axis) {
    inverse[static_cast<int>(order_[axis])] = axis;
  }
  return {Transpose(node.dy[0], inverse)};
}

Value Identity(Value x) { return Apply<IdentityOp>({x}, true); }
Value StopGradient(Value x) { return Apply<IdentityOp>({x}, false); }
Value WithGradientOf(Value x, Value surrogate) { return Apply<WithGradientOfOp>({x, surrogate}); }
Value Dense(Value x) { return Apply<DenseOp>({x}); }
Value Transpose(Value x, const Shape& order) { return Apply<TransposeOp>({x}, order); }

Value Reshape(Value x, const Shape& shape) {
  return x.shape() == shape ? x : Apply<ReshapeOp>({x}, shape);
}

Value Flatten(Value x, int axis) {
  const Shape shape = x.shape();
  return Reshape(x, {shape.count(0, axis), shape.count(axis)});
}

Value Transpose(Value x) {
  Shape order;
  for (int axis = 0; axis < x.rank(); ++axis) {
    order.Append(axis);
  }
  std::swap(order[order.Axis(-2)], order[order.Axis(-1)]);
  return Transpose(x, order);
}

Value Expand(Value x, const Shape& shape) {
  return x.shape() == shape ? x : Apply<ExpandOp>({x}, shape);
}

Value Slice(Value x, const Shape& starts, const Shape& sizes) {
  return Apply<SliceOp>({x}, starts, sizes);
}

Value Slice(Value x, int axis, int64_t start, int64_t length) {
  axis = x.shape().Axis(axis);
  return Slice(x, Shape::Filled(x.rank(), 0).With(axis, start), x.shape().With(axis, length));
}

Value Pad(Value x, const Shape& starts, const Shape& shape) {
  return Apply<PadOp>({x}, starts, shape);
}

Values Split(Value x, int axis, const std::vector<int64_t>& lengths) {
  return ApplyAll<SplitOp>({x}, x.shape().Axis(axis), lengths);
}

Value Concat(const Values& parts, int axis) {
  return Apply<ConcatOp>(parts, parts.front().shape().Axis(axis));
}

Value Cast(Value x, ElementType element) {
  return x.element() == element ? x : Apply<CastOp>({x}, element);
}

Tensors ReshapeOp::Run(const Call& x) const {
  const bool strided = !x[0].Is(Layout::kPlain) && x[0].quantization() == nullptr;
  const std::optional<Shape> strides = strided ? StridesAs(x[0], shape_) : std::nullopt;
  return {strides ? x[0].Strided(shape_, *strides) : x.context().Reshaped(x[0], shape_)};
}

Types ReshapeOp::Infer(const Values& x) const {
  DOPPIO_REQUIRE(x[0].count() == shape_.count(), "cannot view {} as {}: the element counts differ.",
                 x[0].shape(), shape_);
  return {{shape_, x[0].element()}};
}

std::string ConcatOp::attributes() const {
  return fmt::format("axis={}{}", axis_, in_place_ ? " in place" : "");
}

Types ConcatOp::Infer(const Values& x) const {
  const Shape first = x[0].shape();
  int64_t length = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    const Shape part = x[i].shape();
    DOPPIO_REQUIRE(
        part.rank() == first.rank() && part.With(axis_, first[axis_]) == first,
        "its bottoms may differ only in axis {}, but the first is {} and number {} is {}.", axis_,
        first, i + 1, part);
    DOPPIO_REQUIRE(!__builtin_add_overflow(length, part[axis_], &length),
                   "its bottoms are too long to join along axis {}.", axis_);
  }
  return {{first.With(axis_, length), x[0].element()}};
}

Tensors ConcatOp::Run(const Call& x) const {
  return {kernels::Concatenate(x.context(), x.tensors(), axis_)};
}

Values ConcatOp::Gradient(const Backprop& node) const {
  std::vector<int64_t> lengths;
  for (const Value part : node.x) {
    lengths.push_back(part.size(axis_));
  }
  return Split(node.dy[0], axis_, lengths);
}

}  // namespace caffe::graph
