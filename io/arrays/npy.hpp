// NumPy's file of one array.
#pragma once

#include <string>

#include "base/tensor.hpp"
#include "io/atomic_file.hpp"

namespace caffe {

// Returns a tensor in the plain layout, whatever the file's axis order and byte order. A type that
// tensors lack is converted: bool to uint8, int16 and uint16 to int32, uint64 to int64.
Tensor ReadNpy(const std::string& path);
// bfloat16 and quantised tensors are written as float32.
void WriteNpy(const std::string& path, const Tensor& tensor,
              IfExists if_exists = IfExists::kReplace);

// Decodes the contents of an .npy file.
Tensor DecodeNpy(const std::string& bytes);
// The size of the .npy file that starts with `head`, according to its header.
size_t NpySize(const std::string& head);
// The .npy header for `tensor`. The elements follow it in row-major order.
std::string NpyHeader(const Tensor& tensor);

}  // namespace caffe
