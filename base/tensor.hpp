#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/allocator.hpp"
#include "base/element_type.hpp"
#include "base/shape.hpp"

namespace caffe {

// An order of the axes in memory. A tensor's shape is always (N, C, ...), whatever its layout.
enum class Layout {
  kPlain,         // Row-major: Caffe's.
  kChannelsLast,  // Axis 1 moved innermost, as in NHWC.
};

// An array with a shape, strides and an element type. A Tensor is a handle: copies and views
// share its memory, which lives until the last of them is gone, and `const` protects only the
// handle. Operations throw Error on shapes or types that do not fit.
class Tensor {
 public:
  // No tensor: `defined()` is false.
  Tensor() = default;

  static Tensor Empty(const Shape& shape, ElementType type, Layout layout = Layout::kPlain,
                      const std::shared_ptr<Allocator>& allocator = HeapAllocator());
  static Tensor Full(const Shape& shape, ElementType type, double value);
  // A plain tensor over the caller's memory, which must outlive it or be kept alive by `owner`.
  static Tensor Borrow(void* memory, const Shape& shape, ElementType type,
                       std::shared_ptr<void> owner = nullptr);
  // A copy of `values`.
  template <typename T>
  static Tensor FromVector(const Shape& shape, std::vector<T> values) {
    return Over(values).Reshape(shape).Clone();
  }

  bool defined() const { return defined_; }
  ElementType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  // In elements.
  const Shape& strides() const { return strides_; }
  int rank() const { return shape_.rank(); }
  int64_t size(int axis) const { return shape_[shape_.Axis(axis)]; }
  int64_t count() const { return shape_.count(); }
  size_t bytes() const { return count() * SizeOf(type_); }

  // Whether the elements lie in `layout` with no gaps. Both hold when, say, there is one channel.
  bool Is(Layout layout) const;
  // The layout that the strides are nearest to, kPlain on a tie.
  Layout layout() const;
  // Whether this is the only handle on memory that it owns.
  bool unique() const { return owner_.use_count() == 1; }

  // The first element. T must be the element type.
  template <typename T>
  T* data() const {
    RequireType(ElementTypeOf<T>());
    return static_cast<T*>(data_);
  }
  template <typename T>
  T* data_or_null() const {
    return defined_ ? data<T>() : nullptr;
  }
  void* raw_data() const { return data_; }
  // What keeps the memory alive; null for memory that was borrowed with no owner.
  const std::shared_ptr<void>& owner() const { return owner_; }

  // Views, which copy nothing.

  // Needs a plain tensor, unless the shape stays the same.
  Tensor Reshape(const Shape& shape) const;
  Tensor Slice(int axis, int64_t start, int64_t length) const;
  // `count` positions along `axis`, `step` apart, from `first`. The step may be negative.
  Tensor Every(int axis, int64_t first, int64_t step, int64_t count) const;
  // Axis i of the view is axis order[i] of this tensor.
  Tensor Permute(const Shape& order) const;
  Tensor SwapAxes(int a, int b) const;
  Tensor Transposed() const { return SwapAxes(-2, -1); }
  // Repeats axes of size 1, and adds axes in front, as NumPy does.
  Tensor Broadcast(const Shape& shape) const;
  // The same first element under any other shape and strides, which the caller vouches for.
  Tensor Strided(const Shape& shape, const Shape& strides) const;

  // Copies, between any layouts and element types.

  void CopyFrom(const Tensor& source) const;
  void Fill(double value) const;
  Tensor Clone(Layout layout = Layout::kPlain,
               const std::shared_ptr<Allocator>& allocator = HeapAllocator()) const;
  // This tensor if it is plain and of `type`, else a copy that is.
  Tensor To(ElementType type) const;
  // The elements in row-major order.
  template <typename T>
  std::vector<T> ToVector() const {
    std::vector<T> values(count());
    Over(values).Reshape(shape_).CopyFrom(*this);
    return values;
  }
  // The only element.
  double Item() const;

 private:
  template <typename T>
  static Tensor Over(std::vector<T>& values) {
    return Borrow(values.data(), {static_cast<int64_t>(values.size())}, ElementTypeOf<T>());
  }
  void RequireType(ElementType type) const;

  std::shared_ptr<void> owner_;
  void* data_ = nullptr;
  bool defined_ = false;
  ElementType type_ = ElementType::kFloat32;
  Shape shape_;
  Shape strides_;
};

}  // namespace caffe
