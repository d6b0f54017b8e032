// Numbers as files store them. A type code is NumPy's: byte order, kind and size, such as "<f4".
#pragma once

#include <string>
#include <string_view>

#include "base/tensor.hpp"

namespace caffe {

// The first elements of `bytes`, in the nearest type that tensors have. Throws, before it
// allocates, if there are too few for `shape`.
Tensor DecodeElements(std::string_view bytes, std::string_view type_code, const Shape& shape);

// The bytes that such elements take in a file, or SIZE_MAX if that is more.
size_t StoredSize(std::string_view type_code, const Shape& shape);

// The same values, plain, and in float32 if they are bfloat16 or quantised, which NumPy lacks.
Tensor InNumPyType(const Tensor& tensor);

std::string TypeCodeOf(ElementType type);

}  // namespace caffe
