#pragma once

#include <variant>

#include "framework/blob.hpp"
#include "python/native/bindings.hpp"

namespace caffe::python {

// A blob as Python holds it. Nets have floats; gradient checks have doubles.
struct BlobHandle {
  std::variant<shared_ptr<Blob<float>>, shared_ptr<Blob<double>>> blob;

  template <typename Dtype>
  const shared_ptr<Blob<Dtype>>& As() const {
    return std::get<shared_ptr<Blob<Dtype>>>(blob);
  }
};

template <typename Dtype>
vector<BlobHandle> HandlesOf(const vector<shared_ptr<Blob<Dtype>>>& blobs) {
  vector<BlobHandle> handles;
  for (const auto& blob : blobs) {
    handles.push_back({blob});
  }
  return handles;
}

// The memory of a row-major array of float32, which the tensor keeps alive.
Tensor TensorOver(const py::buffer& array);

}  // namespace caffe::python
