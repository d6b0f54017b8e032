// NumPy's file of one array.
#pragma once

#include <string>

#include "base/tensor.hpp"
#include "io/atomic_file.hpp"

namespace caffe {

// A plain tensor, whatever the order of the file's axes and bytes. A type that tensors lack is
// converted: bool to uint8, int16 and uint16 to int32, uint64 to int64.
Tensor ReadNpy(const std::string& path);
// bfloat16 and quantised tensors are written as float32.
void WriteNpy(const std::string& path, const Tensor& tensor,
              IfExists if_exists = IfExists::kReplace);

// The array in the bytes of such a file.
Tensor DecodeNpy(const std::string& bytes);
// The size of the file that starts with `head`, going by its header.
size_t NpySize(const std::string& head);
// What comes before the elements of `tensor`, in row-major order, in such a file.
std::string NpyHeader(const Tensor& tensor);

}  // namespace caffe
