// Numbers as files store them. A type code is NumPy's: byte order, kind and size, such as "<f4".
#pragma once

#include <string>
#include <string_view>

#include "base/tensor.hpp"

namespace caffe {

// The first elements of `bytes`, in the nearest type that tensors have. Throws, before it
// allocates, if there are too few for `shape`.
Tensor DecodeElements(std::string_view bytes, std::string_view type_code, const Shape& shape);

// The bytes that such elements take in a file, or SIZE_MAX on overflow.
size_t StoredSize(std::string_view type_code, const Shape& shape);

// The same values in the plain layout. Converts to float32 from bfloat16 and quantised types, which
// NumPy lacks.
Tensor InNumPyType(const Tensor& tensor);

std::string TypeCodeOf(ElementType type);

}  // namespace caffe
