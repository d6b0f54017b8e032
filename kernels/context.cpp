#include "kernels/context.hpp"

namespace caffe {

const char* NameOf(Backend backend) { return backend == Backend::kCpu ? "cpu" : "reference"; }

Tensor Context::Empty(const Shape& shape, ElementType type, Layout layout) const {
  return Tensor::Empty(shape, type, layout, allocator);
}

Tensor Context::Full(const Shape& shape, ElementType type, double value, Layout layout) const {
  Tensor tensor = Empty(shape, type, layout);
  tensor.Fill(value);
  return tensor;
}

Tensor Context::In(Layout layout, const Tensor& x) const {
  return x.Is(layout) ? x : x.Clone(layout, allocator);
}

}  // namespace caffe
