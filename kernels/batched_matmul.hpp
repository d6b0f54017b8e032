// Many matrix products at once.
#pragma once

#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

// The shape of BatchedMatMul's result. Throws if there is no such product.
Shape BatchedProductShape(const Shape& a, const Shape& b);

// a: (..., M, K), b: (..., K, N) -> (..., M, N). The leading axes broadcast as in NumPy.
// Transposed views and slices cost nothing.
extern Kernel<Tensor(const Context&, const Tensor& a, const Tensor& b)> BatchedMatMul;

}  // namespace kernels
}  // namespace caffe
