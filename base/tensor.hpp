#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/allocator.hpp"
#include "base/element_type.hpp"
#include "base/quantization.hpp"
#include "base/shape.hpp"

namespace caffe {

// An order of the axes in memory. A tensor's shape is always (N, C, ...), whatever its layout.
enum class Layout {
  kPlain,         // Row-major and contiguous, as in Caffe. A "plain" tensor has this layout.
  kChannelsLast,  // Axis 1 moved innermost, as in NHWC.
};

// An array with a shape, strides and an element type. A Tensor is a handle: copies and views share
// its memory, which is freed when the last of them is destroyed, and `const` protects only the
// handle, not the elements. Operations throw Error on incompatible shapes or types.
//
// The memory is on the host or on a GPU, depending on the allocator. Copies work between the two. A
// function that returns a copy and takes no allocator returns it on the host.
class Tensor {
 public:
  // An undefined tensor: `defined()` is false.
  Tensor() = default;

  static Tensor Empty(const Shape& shape, ElementType type, Layout layout = Layout::kPlain,
                      const std::shared_ptr<Allocator>& allocator = HeapAllocator());
  static Tensor Full(const Shape& shape, ElementType type, double value);
  // A plain tensor over the caller's memory, which must outlive it or be kept alive by `owner`.
  static Tensor Borrow(void* memory, const Shape& shape, ElementType type,
                       std::shared_ptr<void> owner = nullptr);
  // The same for memory in either layout.
  static Tensor Borrow(void* memory, const Shape& shape, ElementType type, Layout layout,
                       std::shared_ptr<void> owner = nullptr);
  // Copies row-major, little-endian elements, as read from a file. They need not be aligned.
  static Tensor FromBytes(const void* bytes, const Shape& shape, ElementType type);
  // A copy of `values`.
  template <typename T>
  static Tensor FromVector(const Shape& shape, std::vector<T> values) {
    return Over(values).Reshape(shape).Clone();
  }

  bool defined() const { return defined_; }
  ElementType type() const { return type_; }
  // Null for the host.
  Device* device() const { return device_; }
  const Shape& shape() const { return shape_; }
  // In elements.
  const Shape& strides() const { return strides_; }
  int rank() const { return shape_.rank(); }
  int64_t size(int axis) const { return shape_[shape_.Axis(axis)]; }
  int64_t count() const { return shape_.count(); }
  size_t bytes() const { return count() * SizeOf(type_); }
  // The sizes of a batch of images, in any layout.
  int64_t batch() const { return size(0); }
  int64_t channels() const { return size(1); }
  int64_t height() const { return size(2); }
  int64_t width() const { return size(3); }

  // Whether the tensor is contiguous in `layout`. Both layouts can match, as with one channel.
  bool Is(Layout layout) const;
  // The layout that the strides are nearest to, kPlain on a tie.
  Layout layout() const;
  // The number of handles that keep the memory alive: 0 if it was borrowed with no owner.
  int64_t use_count() const { return owner_.use_count(); }
  // Whether this is the only handle on memory that Empty allocated, so that writing in place
  // affects no other tensor.
  bool unique() const { return allocated_ && use_count() == 1; }

  // A pointer to the first element. The tensor must be on the host, and T its element type.
  template <typename T>
  T* data() const {
    return data_on<T>(nullptr);
  }
  // The same for a tensor on `device`.
  template <typename T>
  T* data_on(const Device* device) const {
    Require(ElementTypeOf<T>(), device);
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
  // A strided slice: `count` positions along `axis`, starting at `first`, `step` apart. The step
  // may be negative.
  Tensor Every(int axis, int64_t first, int64_t step, int64_t count) const;
  // Axis i of the view is axis order[i] of this tensor.
  Tensor Permute(const Shape& order) const;
  Tensor SwapAxes(int a, int b) const;
  Tensor Transposed() const { return SwapAxes(-2, -1); }
  // Repeats axes of size 1, and adds axes in front, as NumPy does.
  Tensor Broadcast(const Shape& shape) const;
  // A view from the same first element with any shape and strides. Bounds are not checked.
  Tensor Strided(const Shape& shape, const Shape& strides) const;
  // Marks borrowed memory as being on `device`. The caller must know that it is.
  Tensor BorrowedFrom(Device* device) const;

  // Copying works between any layouts and element types. A floating-point destination gets the
  // nearest number, and dequantises a quantised source. An integer destination gets the stored
  // value, truncated and clamped to its range. A quantised destination quantises the values.

  void CopyFrom(const Tensor& source) const;
  void Fill(double value) const;
  Tensor Clone(Layout layout = Layout::kPlain,
               const std::shared_ptr<Allocator>& allocator = HeapAllocator()) const;
  // A plain host tensor of `type`: this tensor if it already is one, or else a copy.
  Tensor To(ElementType type) const;
  // The elements in row-major order.
  template <typename T>
  std::vector<T> ToVector() const {
    std::vector<T> values(count());
    Over(values).Reshape(shape_).CopyFrom(*this);
    return values;
  }
  // The value of a tensor that has exactly one element.
  double Item() const;

  // Quantisation, of int8, uint8 or int32. Views and clones keep it.

  // Null if the tensor is not quantised. Otherwise the result has a zero point for each scale.
  const Quantization* quantization() const { return quantization_.get(); }
  // Views of the same integers, with other quantisation parameters or with none.
  Tensor WithQuantization(Quantization quantization) const;
  Tensor WithoutQuantization() const;
  // A quantised copy. Rounds to nearest, with ties to even.
  Tensor Quantize(ElementType type, Quantization quantization) const;
  // The real values, plain and in float32.
  Tensor Dequantize() const;

 private:
  template <typename T>
  static Tensor Over(std::vector<T>& values) {
    return Borrow(values.data(), {static_cast<int64_t>(values.size())}, ElementTypeOf<T>());
  }
  void Require(ElementType type, const Device* device) const;
  // The axis of per-channel scales, or -1. The next two functions adapt those scales to a view.
  int scaled_axis() const;
  Tensor WithScaledAxis(int axis) const;
  Tensor WithScalesAt(int64_t first, int64_t step) const;

  std::shared_ptr<void> owner_;
  std::shared_ptr<const Quantization> quantization_;
  void* data_ = nullptr;
  Device* device_ = nullptr;
  bool defined_ = false;
  bool allocated_ = false;
  ElementType type_ = ElementType::kFloat32;
  Shape shape_;
  Shape strides_;
};

// Chooses the quantisation that covers the range of `values`: symmetric for int8 (-127 to 127, zero
// point 0), and with a zero point for uint8. With an axis, each position along it gets a scale.
Quantization FitQuantization(const Tensor& values, ElementType type);
Quantization FitQuantization(const Tensor& values, ElementType type, int axis);

}  // namespace caffe
