#include "kernels/context.hpp"

namespace caffe {

const char* NameOf(Backend backend) {
  constexpr const char* kNames[kBackendCount] = {"reference", "cpu", "cuda"};
  return kNames[static_cast<int>(backend)];
}

Tensor Context::Empty(const Shape& shape, ElementType type, Layout layout) const {
  return Tensor::Empty(shape, type, layout, allocator);
}

Tensor Context::Full(const Shape& shape, ElementType type, double value, Layout layout) const {
  Tensor tensor = Empty(shape, type, layout);
  tensor.Fill(value);
  return tensor;
}

Tensor Context::Here(const Tensor& x) const {
  return !x.defined() || x.device() == device() ? x : x.Clone(x.layout(), allocator);
}

Tensor Context::In(Layout layout, const Tensor& x) const {
  return x.Is(layout) && x.device() == device() ? x : x.Clone(layout, allocator);
}

const Context& ReferenceContext() {
  static const Context reference = {Backend::kReference, HeapAllocator()};
  return reference;
}

}  // namespace caffe
