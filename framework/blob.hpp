#pragma once

#include <cstdint>
#include <utility>

#include "base/tensor.hpp"
#include "framework/caffe.hpp"
#include "framework/synced_memory.hpp"

namespace caffe {

class BlobProto;
class BlobShape;

// What a net can infer about a blob from the shapes of the net's inputs, before it runs.
enum class ShapeKnowledge {
  kNothing,  // The shape depends on data. The blob has the shape of the last pass, or none.
  kShape,
  kData,  // The shape and the few elements, such as another blob's sizes. Reshape sets them.
};

// A value and its gradient, `data` and `diff`, with the same shape. Neither takes memory until it
// is used. Dtype is float, double, int or unsigned. A blob that was never given a shape has no axes
// and no elements; one reshaped to no axes is a scalar.
template <typename Dtype>
class Blob {
 public:
  Blob();
  explicit Blob(const vector<int>& shape);
  Blob(int num, int channels, int height, int width);
  Blob(const Blob&) = delete;
  Blob& operator=(const Blob&) = delete;

  // Shapes. Growing beyond every earlier size allocates new, zero-filled memory that is shared with
  // no other blob; any other change keeps the memory and its elements.

  const Shape& dims() const { return dims_; }
  void Resize(const Shape& dims);
  // Resize resets this to kShape.
  ShapeKnowledge shape_knowledge() const { return shape_knowledge_; }
  void set_shape_knowledge(ShapeKnowledge foreseen) { shape_knowledge_ = foreseen; }

  void Reshape(const vector<int>& shape) { Resize(Shape(shape)); }
  void Reshape(int num, int channels, int height, int width) {
    Resize({num, channels, height, width});
  }
  void Reshape(const BlobShape& shape);
  void ReshapeLike(const Blob& other) { Resize(other.dims_); }

  const vector<int>& shape() const { return shape_; }
  int shape(int axis) const { return shape_[CanonicalAxisIndex(axis)]; }
  int num_axes() const { return dims_.rank(); }
  int CanonicalAxisIndex(int axis) const { return dims_.Axis(axis); }
  // "2 3 4 (24)".
  string shape_string() const;
  bool ShapeEquals(const BlobProto& other) const;

  // These throw where the number does not fit an int. dims() counts in 64 bits.
  int count() const;
  int count(int start_axis, int end_axis) const;
  int count(int start_axis) const { return count(start_axis, num_axes()); }
  int offset(int n, int c = 0, int h = 0, int w = 0) const;
  int offset(const vector<int>& indices) const;

  // For blobs of up to four axes, where a missing axis has the size 1.
  int LegacyShape(int axis) const;
  int num() const { return LegacyShape(0); }
  int channels() const { return LegacyShape(1); }
  int height() const { return LegacyShape(2); }
  int width() const { return LegacyShape(3); }

  // Tensor access, which copies nothing. The tensors may have any layout, and be on the host or on
  // a GPU. Write only to those that the mutable_ functions return.

  Tensor data_tensor() const { return data_->Get(dims_, ElementTypeOf<Dtype>()); }
  Tensor diff_tensor() const { return diff_->Get(dims_, ElementTypeOf<Dtype>()); }
  // A row-major tensor to write to: on the host, or by a kernel on `device`. Finish writing before
  // the blob is next used.
  Tensor mutable_data_tensor() { return mutable_data_tensor(nullptr); }
  Tensor mutable_data_tensor(Device* device) {
    return data_->GetForUpdate(dims_, ElementTypeOf<Dtype>(), device);
  }
  Tensor mutable_diff_tensor() { return diff_->GetForUpdate(dims_, ElementTypeOf<Dtype>()); }
  // The tensor must have as many elements as the blob. If its shape differs, it is read in
  // row-major order.
  void set_data(Tensor value);
  void set_diff(Tensor value) { diff_->Set(Fitted(std::move(value))); }
  void add_diff(const Context& context, Tensor term) {
    diff_->Add(context, Fitted(std::move(term)));
  }

  // Moves the data to `device`, or to the host if that is null, so that kernels need not copy it at
  // every call. Data that is exposed through a pointer, or whose type is not Dtype, is not moved.
  void MoveDataTo(Device* device) const;

  // The data may have a type other than Dtype, such as an Input layer's `dtype`. set_data then
  // keeps that type, and tensor() returns it unconverted. All other readers see it converted to
  // Dtype.

  ElementType type() const { return type_; }
  void set_type(ElementType type) { type_ = type; }
  Tensor tensor() const;

  // Pointers to the elements in row-major order. A pointer stays valid and shows later values, so
  // once one is taken, a layer that prefers another layout has to copy the blob: see SyncedMemory.

  const Dtype* cpu_data() const { return static_cast<const Dtype*>(data_->cpu_data()); }
  const Dtype* cpu_diff() const { return static_cast<const Dtype*>(diff_->cpu_data()); }
  Dtype* mutable_cpu_data() { return static_cast<Dtype*>(data_->mutable_cpu_data()); }
  Dtype* mutable_cpu_diff() { return static_cast<Dtype*>(diff_->mutable_cpu_data()); }
  // The caller keeps `data`, of count() elements, alive.
  void set_cpu_data(Dtype* data);

  // These throw where there is no GPU.
  const Dtype* gpu_data() const { return static_cast<const Dtype*>(data_->gpu_data()); }
  const Dtype* gpu_diff() const { return static_cast<const Dtype*>(diff_->gpu_data()); }
  Dtype* mutable_gpu_data() { return static_cast<Dtype*>(data_->mutable_gpu_data()); }
  Dtype* mutable_gpu_diff() { return static_cast<Dtype*>(diff_->mutable_gpu_data()); }
  void set_gpu_data(Dtype* data);
  const int* gpu_shape() const;

  // Read single elements, without the cost of exposing a pointer.
  Dtype data_at(int n, int c, int h, int w) const { return ElementAt(*data_, offset(n, c, h, w)); }
  Dtype diff_at(int n, int c, int h, int w) const { return ElementAt(*diff_, offset(n, c, h, w)); }
  Dtype data_at(const vector<int>& index) const { return ElementAt(*data_, offset(index)); }
  Dtype diff_at(const vector<int>& index) const { return ElementAt(*diff_, offset(index)); }

  const shared_ptr<SyncedMemory>& data() const { return data_; }
  const shared_ptr<SyncedMemory>& diff() const { return diff_; }
  // Afterwards both blobs see each other's writes. They must have the same number of elements.
  void ShareData(const Blob& other);
  void ShareDiff(const Blob& other);

  // Copies the data, or the diff if `copy_diff`. Without `reshape` the shapes must be equal.
  void CopyFrom(const Blob& source, bool copy_diff = false, bool reshape = false);
  void FromProto(const BlobProto& proto, bool reshape = true);
  void ToProto(BlobProto* proto, bool write_diff = false) const;

  // data -= diff.
  void Update();
  Dtype asum_data() const;
  Dtype asum_diff() const;
  Dtype sumsq_data() const;
  Dtype sumsq_diff() const;
  void scale_data(Dtype factor);
  void scale_diff(Dtype factor);

 private:
  Tensor Fitted(Tensor value, ElementType type = ElementTypeOf<Dtype>()) const;
  Dtype ElementAt(SyncedMemory& memory, int64_t position) const;
  void Reserve(int64_t count);
  // Called before the blob adopts external memory of exactly count() elements.
  void ReserveExactly();
  // The elements of `memory`, on one axis, in no particular order.
  Tensor Elements(SyncedMemory& memory) const;

  shared_ptr<SyncedMemory> data_;
  shared_ptr<SyncedMemory> diff_;
  Shape dims_;
  vector<int> shape_;
  mutable Tensor gpu_shape_;  // Made on demand.
  int64_t count_ = 0;
  ElementType type_ = ElementTypeOf<Dtype>();
  ShapeKnowledge shape_knowledge_ = ShapeKnowledge::kShape;
};

}  // namespace caffe
