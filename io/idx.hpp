#pragma once

#include <string>

#include "base/tensor.hpp"

namespace caffe {

// The array in an IDX file, the format of MNIST, gzipped or not. int16 becomes int32.
Tensor ReadIdx(const std::string& path);

}  // namespace caffe
