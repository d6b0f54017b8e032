#include "python/native/blob_handle.hpp"

#include <memory>
#include <utility>

#include <boost/make_shared.hpp>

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
  std::visit([&](const auto& blob) { blob->Resize(Shape(sizes.begin(), sizes.end())); },
             handle.blob);
}

PinnedMemory PinBlob(const BlobHandle& handle, bool diff) {
  const shared_ptr<SyncedMemory> memory =
      std::visit([&](const auto& blob) { return diff ? blob->diff() : blob->data(); }, handle.blob);
  return {memory->Pin(), memory->size()};
}

void ShareArray(const BlobHandle& handle, const py::buffer& array) {
  const Tensor elements = TensorOver(array);
  Blob<float> adopter;
  adopter.Resize(elements.shape());
  adopter.data()->Adopt(elements.raw_data(), elements.owner());
  handle.As<float>()->Resize(elements.shape());
  handle.As<float>()->ShareData(adopter);
}

}  // namespace

Tensor TensorOver(const py::buffer& array) {
  const std::shared_ptr<py::buffer_info> buffer(new py::buffer_info(array.request()),
                                                [](const py::buffer_info* held) {
                                                  const py::gil_scoped_acquire gil;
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
      .def("pin", &PinBlob)
      .def("share", &ShareArray);
}

}  // namespace caffe::python
