#pragma once

#include <cstdint>
#include <utility>

#include "base/tensor.hpp"
#include "framework/caffe.hpp"
#include "framework/synced_memory.hpp"

namespace caffe {

class BlobProto;
class BlobShape;

// How much of a blob a net knows from the shapes of its inputs, before it runs.
enum class ShapeKnowledge {
  kNothing,  // Its shape depends on data. It has that of the last pass, or none.
  kShape,
  kData,  // Its few elements too, as for the sizes of another blob. Reshape sets them.
};

// A value and its gradient, `data` and `diff`, under one shape. Neither takes memory until it is
// used. Dtype is float, double, int or unsigned. A blob that was never given a shape has no axes
// and no elements; one reshaped to no axes is a scalar.
template <typename Dtype>
class Blob {
 public:
  Blob();
  explicit Blob(const vector<int>& shape);
  Blob(int num, int channels, int height, int width);
  Blob(const Blob&) = delete;
  Blob& operator=(const Blob&) = delete;

  // Shapes. Growing past every earlier size starts from zeros, in new memory that is shared with
  // no other blob; any other change keeps the memory and its elements.

  const Shape& dims() const { return dims_; }
  void Resize(const Shape& dims);
  // Resize makes it kShape.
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

  // Tensors, which copy nothing. They have any layout, are on the host or on a GPU, and are written
  // to only where they say so.

  Tensor data_tensor() const { return data_->Get(dims_, ElementTypeOf<Dtype>()); }
  Tensor diff_tensor() const { return diff_->Get(dims_, ElementTypeOf<Dtype>()); }
  // Plain, and for writing to before the blob is next used: on the host, or by a kernel on
  // `device`.
  Tensor mutable_data_tensor() { return mutable_data_tensor(nullptr); }
  Tensor mutable_data_tensor(Device* device) {
    return data_->GetForUpdate(dims_, ElementTypeOf<Dtype>(), device);
  }
  Tensor mutable_diff_tensor() { return diff_->GetForUpdate(dims_, ElementTypeOf<Dtype>()); }
  // The tensor has this blob's number of elements; another shape is read in row-major order.
  void set_data(Tensor value);
  void set_diff(Tensor value) { diff_->Set(Fitted(std::move(value))); }
  void add_diff(const Context& context, Tensor term) {
    diff_->Add(context, Fitted(std::move(term)));
  }

  // Keeps the data on `device`, or for null on the host, where kernels would copy it at every call.
  // Data that was handed out, or that has another type than Dtype, stays where it is.
  void MoveDataTo(Device* device) const;

  // The data may be of another type than Dtype, as an Input layer's `dtype` asks. set_data then
  // keeps that type, and tensor() reads it exactly. All other readers see it converted to Dtype.

  ElementType type() const { return type_; }
  void set_type(ElementType type) { type_ = type; }
  Tensor tensor() const;

  // Pointers to the elements in row-major order. They stay live, which costs the blob a copy
  // wherever a layer would rather have had another layout: see SyncedMemory.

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

  // Single elements, which hand nothing out.
  Dtype data_at(int n, int c, int h, int w) const { return ElementAt(*data_, offset(n, c, h, w)); }
  Dtype diff_at(int n, int c, int h, int w) const { return ElementAt(*diff_, offset(n, c, h, w)); }
  Dtype data_at(const vector<int>& index) const { return ElementAt(*data_, offset(index)); }
  Dtype diff_at(const vector<int>& index) const { return ElementAt(*diff_, offset(index)); }

  const shared_ptr<SyncedMemory>& data() const { return data_; }
  const shared_ptr<SyncedMemory>& diff() const { return diff_; }
  // From now on both blobs see each other's writes. They have the same number of elements.
  void ShareData(const Blob& other);
  void ShareDiff(const Blob& other);

  // Copies the data, or else the diff. Without `reshape` the shapes must be equal.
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
  // Before memory of exactly count() elements is handed in.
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
