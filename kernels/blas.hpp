// Matrices as a BLAS takes them, for the back ends that call one.
#pragma once

#include <algorithm>

#include "base/check.hpp"
#include "kernels/context.hpp"

namespace caffe::kernels {

// A two-axis tensor as a row-major matrix, or the transpose of one. Copies it if it is neither.
struct BlasMatrix {
  BlasMatrix(const Context& context, const Tensor& matrix) {
    const Shape& strides = matrix.strides();
    const bool by_rows = strides[1] == 1 && strides[0] >= matrix.size(1);
    transposed = !by_rows && strides[0] == 1 && strides[1] >= matrix.size(0);
    tensor = by_rows || transposed ? matrix : matrix.Clone(Layout::kPlain, context.allocator);
    leading = std::max<int64_t>(tensor.strides()[transposed ? 1 : 0], 1);
  }

  Tensor tensor;
  bool transposed;
  int64_t leading;
};

// The shape of a b. Throws if there is no such product.
inline Shape ProductShape(const Tensor& a, const Tensor& b) {
  DOPPIO_REQUIRE(a.rank() == 2 && b.rank() == 2 && a.size(1) == b.size(0),
                 "cannot multiply the matrices {} and {}.", a.shape(), b.shape());
  return {a.size(0), b.size(1)};
}

}  // namespace caffe::kernels
