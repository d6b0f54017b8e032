#include "python/native/blob_handle.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include <boost/make_shared.hpp>

#include "base/allocator.hpp"
#include "base/check.hpp"

namespace caffe::python {
namespace {

// What a NumPy view holds on to.
struct PinnedMemory {
  std::shared_ptr<void> pin;
  size_t bytes;
};

BlobHandle NewBlob(bool is_double) {
  return is_double ? BlobHandle{boost::make_shared<Blob<double>>()}
                   : BlobHandle{boost::make_shared<Blob<float>>()};
}

// A blob that was never given a shape has no axes and no elements, which NumPy cannot say.
vector<int> ArrayShape(const BlobHandle& handle) {
  return std::visit(
      [](const auto& blob) {
        return blob->num_axes() == 0 && blob->count() == 0 ? vector<int>{0} : blob->shape();
      },
      handle.blob);
}

void ReshapeBlob(const BlobHandle& handle, const vector<int64_t>& sizes) {
  const Shape shape(sizes.begin(), sizes.end());
  // A blob never gives up room, so one shape that cannot be allocated would spoil it for good.
  RequireMemory(std::min<size_t>(shape.count(), SIZE_MAX / sizeof(float)) * sizeof(float));
  std::visit([&](const auto& blob) { blob->Resize(shape); }, handle.blob);
}

PinnedMemory PinBlob(const BlobHandle& handle, bool diff) {
  const shared_ptr<SyncedMemory> memory =
      std::visit([&](const auto& blob) { return diff ? blob->diff() : blob->data(); }, handle.blob);
  return {memory->Pin(), memory->size()};
}

// The type of the blob's own elements, but for bfloat16, which NumPy lacks.
ElementType NumPyTypeOf(const BlobHandle& handle) {
  const ElementType type = std::visit([](const auto& blob) { return blob->type(); }, handle.blob);
  return type == ElementType::kBFloat16 ? ElementType::kFloat32 : type;
}

PinnedMemory CopyOfElements(const BlobHandle& handle) {
  const Tensor held = std::visit([](const auto& blob) { return blob->tensor(); }, handle.blob);
  const auto copy = std::make_shared<Tensor>(held.To(NumPyTypeOf(handle)).Clone());
  return {std::shared_ptr<void>(copy, copy->raw_data()), copy->bytes()};
}

// `array` is row-major, and of NumPyTypeOf.
void SetElements(const BlobHandle& handle, const py::buffer& array) {
  const py::buffer_info given = array.request();
  const ElementType type = NumPyTypeOf(handle);
  DOPPIO_REQUIRE(static_cast<size_t>(given.itemsize) == SizeOf(type) &&
                     PyBuffer_IsContiguous(given.view(), 'C') != 0,
                 "the array must be {}, in row-major order.", NameOf(type));
  ReshapeBlob(handle, {given.shape.begin(), given.shape.end()});
  const Tensor elements =
      Tensor::FromBytes(given.ptr, Shape(given.shape.begin(), given.shape.end()), type);
  std::visit([&](const auto& blob) { blob->set_data(elements); }, handle.blob);
}

// The caller never writes to `array` again.
void BorrowElements(const BlobHandle& handle, const py::buffer& array) {
  const Tensor elements = TensorOver(array);
  handle.As<float>()->Resize(elements.shape());
  handle.As<float>()->set_data(elements);
}

void ShareArray(const BlobHandle& handle, const py::buffer& array) {
  const Tensor elements = TensorOver(array);
  Blob<float>& blob = *handle.As<float>();
  blob.Resize(elements.shape());
  // Memory of the right size stays, so that the blobs that are tied to it use the array too.
  if (blob.data()->size() != static_cast<size_t>(elements.bytes())) {
    blob.ShareData(Blob<float>(blob.shape()));
  }
  blob.data()->Adopt(elements.raw_data(), elements.owner());
}

void ShareBlob(const BlobHandle& handle, const BlobHandle& source) {
  DOPPIO_REQUIRE(handle.blob.index() == source.blob.index(),
                 "a blob of float32 and one of float64 cannot share their data.");
  std::visit(
      [&](const auto& blob) {
        const auto& other = *std::get<std::decay_t<decltype(blob)>>(source.blob);
        blob->ReshapeLike(other);
        blob->ShareData(other);
      },
      handle.blob);
}

}  // namespace

Tensor TensorOver(const py::buffer& array) {
  const std::shared_ptr<py::buffer_info> buffer(new py::buffer_info(array.request()),
                                                [](const py::buffer_info* held) {
                                                  const GilHeld gil;
                                                  delete held;
                                                });
  DOPPIO_REQUIRE(buffer->format == "f" && PyBuffer_IsContiguous(buffer->view(), 'C') != 0,
                 "the array must be float32, aligned and in row-major order to be used in place. "
                 "Pass numpy.ascontiguousarray(array, numpy.float32).");
  const Shape shape(buffer->shape.begin(), buffer->shape.end());
  return Tensor::Borrow(buffer->ptr, shape, ElementType::kFloat32, buffer);
}

void BindBlob(py::module_& module) {
  py::class_<PinnedMemory>(module, "PinnedMemory", py::buffer_protocol())
      .def_buffer([](PinnedMemory& memory) {
        return py::buffer_info(static_cast<uint8_t*>(memory.pin.get()), memory.bytes);
      });
  py::class_<BlobHandle>(module, "Blob")
      .def(py::init(&NewBlob))
      .def("is_double", [](const BlobHandle& handle) { return handle.blob.index() == 1; })
      .def("shape", &ArrayShape)
      .def("reshape", &ReshapeBlob)
      .def("dtype", [](const BlobHandle& handle) { return NameOf(NumPyTypeOf(handle)); })
      .def("copy_of_elements", &CopyOfElements)
      .def("set_elements", &SetElements)
      .def("borrow_elements", &BorrowElements)
      .def("pin", &PinBlob)
      .def("share", &ShareArray)
      .def("share_blob", &ShareBlob);
}

}  // namespace caffe::python
