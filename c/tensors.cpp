#include "c/tensors.hpp"

#include <algorithm>
#include <cstring>

#include "c/status.hpp"
#include "layers/operators/element_codes.hpp"

namespace caffe::c {
namespace {

ElementType ElementTypeIn(const doppio_type& type) {
  const int code = CodeIn(type);
  try {
    return operators::TypeOfCode(code);
  } catch (const Error&) {
    Fail("its type is {}, which is not a doppio_type.", code);
  }
}

Tensor OutlineOf(const doppio_tensor& tensor) {
  const ElementType type = ElementTypeIn(tensor.type);
  DOPPIO_REQUIRE(tensor.rank >= 0 && tensor.rank <= DOPPIO_MAX_RANK,
                 "its rank is {}, but must be from 0 to {}.", tensor.rank, DOPPIO_MAX_RANK);
  const Shape shape(tensor.shape, tensor.shape + tensor.rank);
  DOPPIO_REQUIRE(static_cast<size_t>(shape.count()) <= PTRDIFF_MAX / SizeOf(type),
                 "its shape, {}, is too large for memory.", shape);
  return Placeholder(shape, type);
}

// What `query` gives, or else zero. It leaves the last error as it is.
template <typename Query>
auto OrZero(Query query) noexcept -> decltype(query()) {
  try {
    return query();
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace

Tensor Borrowed(const doppio_tensor* tensor, const char* name) {
  NotNull(tensor, name);
  return CheckingArguments([&] {
    return At(fmt::format("the argument `{}`", name), [&] {
      const Tensor outline = OutlineOf(*tensor);
      const ElementType type = outline.type();
      DOPPIO_REQUIRE(tensor->data != nullptr || outline.count() == 0, "its data is NULL.");
      if (reinterpret_cast<uintptr_t>(tensor->data) % SizeOf(type) != 0) {
        return Tensor::FromBytes(tensor->data, outline.shape(), type);
      }
      void* const data = const_cast<void*>(tensor->data);
      // Any byte but 0 is true.
      return type == ElementType::kBool
                 ? Tensor::Borrow(data, outline.shape(), ElementType::kUint8).To(type)
                 : Tensor::Borrow(data, outline.shape(), type);
    });
  });
}

Tensor Converted(const Tensor& value, ElementType type) {
  Tensor copy = Tensor::Empty(value.shape(), type);
  copy.CopyFrom(value);
  if (IsInteger(type) && type != value.type()) {
    const std::vector<double> given = value.ToVector<double>();
    const std::vector<double> held = copy.ToVector<double>();
    const auto changed = std::mismatch(given.begin(), given.end(), held.begin()).first;
    DOPPIO_REQUIRE(changed == given.end(), "it is of {}, which cannot hold the value {}.",
                   NameOf(type), *changed);
  }
  return copy;
}

doppio_tensor ViewOf(const Tensor& tensor) {
  DOPPIO_REQUIRE(tensor.rank() <= DOPPIO_MAX_RANK,
                 "the tensor is {}, and a doppio_tensor has at most {} axes.", tensor.shape(),
                 DOPPIO_MAX_RANK);
  doppio_tensor view = {};
  view.type = static_cast<doppio_type>(operators::CodeOfType(tensor.type()));
  view.rank = tensor.rank();
  std::copy(tensor.shape().begin(), tensor.shape().end(), view.shape);
  view.data = tensor.raw_data();
  return view;
}

Tensor Placeholder(const Shape& shape, ElementType type) {
  return Tensor::Borrow(nullptr, shape, type);
}

}  // namespace caffe::c

size_t doppio_tensor_count(const doppio_tensor* tensor) {
  return caffe::c::OrZero([&] { return tensor ? caffe::c::OutlineOf(*tensor).count() : 0; });
}

size_t doppio_tensor_bytes(const doppio_tensor* tensor) {
  return caffe::c::OrZero([&] { return tensor ? caffe::c::OutlineOf(*tensor).bytes() : 0; });
}

const char* doppio_type_name(doppio_type type) {
  return caffe::c::OrZero([&] { return NameOf(caffe::c::ElementTypeIn(type)); });
}
