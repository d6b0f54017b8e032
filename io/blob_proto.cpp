#include "io/blob_proto.hpp"

#include <algorithm>
#include <climits>

#include "base/check.hpp"
#include "proto/caffe.pb.h"

namespace caffe {
namespace {

using google::protobuf::RepeatedField;

template <typename T>
Tensor LoadValues(const RepeatedField<T>& values, const Shape& shape) {
  DOPPIO_REQUIRE(values.size() == shape.count(), "a blob of shape {} needs {} values, but has {}.",
                 shape, shape.count(), values.size());
  Tensor tensor = Tensor::Empty(shape, ElementTypeOf<T>());
  std::copy(values.begin(), values.end(), tensor.data<T>());
  return tensor;
}

template <typename T>
void StoreValues(const Tensor& tensor, RepeatedField<T>* values) {
  DOPPIO_REQUIRE(tensor.count() <= static_cast<int64_t>(INT_MAX / sizeof(T)),
                 "a blob of shape {} is over the 2 GiB that a protocol buffer can hold. Use HDF5.",
                 tensor.shape());
  values->Resize(static_cast<int>(tensor.count()), 0);
  if (!values->empty()) {
    Tensor::Borrow(values->mutable_data(), tensor.shape(), ElementTypeOf<T>()).CopyFrom(tensor);
  }
}

}  // namespace

Shape ShapeOf(const BlobShape& shape) { return {shape.dim().begin(), shape.dim().end()}; }

Shape ShapeOf(const BlobProto& blob) {
  if (HasLegacyShape(blob)) {
    return {blob.num(), blob.channels(), blob.height(), blob.width()};
  }
  return ShapeOf(blob.shape());
}

bool HasLegacyShape(const BlobProto& blob) {
  return blob.has_num() || blob.has_channels() || blob.has_height() || blob.has_width();
}

Tensor DataOf(const BlobProto& blob) {
  return blob.double_data_size() > 0 ? LoadValues(blob.double_data(), ShapeOf(blob))
                                     : LoadValues(blob.data(), ShapeOf(blob));
}

Tensor DiffOf(const BlobProto& blob) {
  if (blob.double_diff_size() > 0) {
    return LoadValues(blob.double_diff(), ShapeOf(blob));
  }
  return blob.diff_size() > 0 ? LoadValues(blob.diff(), ShapeOf(blob)) : Tensor();
}

void ToBlobProto(const Tensor& data, const Tensor& diff, BlobProto* blob) {
  blob->Clear();
  for (const int64_t size : data.shape()) {
    blob->mutable_shape()->add_dim(size);
  }
  if (data.type() == ElementType::kFloat64) {
    StoreValues(data, blob->mutable_double_data());
  } else {
    StoreValues(data, blob->mutable_data());
  }
  if (diff.defined() && diff.type() == ElementType::kFloat64) {
    StoreValues(diff, blob->mutable_double_diff());
  } else if (diff.defined()) {
    StoreValues(diff, blob->mutable_diff());
  }
}

}  // namespace caffe
