// Selecting elements by index. Indices may be stored as floating-point numbers; one that is not an
// integer in [0, rows) is an error.
#pragma once

#include <cstdint>

#include "kernels/arithmetic.hpp"
#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

// x: (rows, rest...), M indices in any shape -> (M, rest...).
extern Kernel<Tensor(const Context&, const Tensor& x, const Tensor& indices)> Gather;

// The transpose of Gather: dy: (M, rest...) -> (rows, rest...), where repeated indices add up.
extern Kernel<Tensor(const Context&, const Tensor& dy, const Tensor& indices, int64_t rows)>
    ScatterAdd;

// The k largest along `axis` in descending order, and their positions. Of equal values the later
// comes first, as in Caffe. NaN counts as the lowest.
extern Kernel<Maximum(const Context&, const Tensor& x, int axis, int64_t k)> TopK;

}  // namespace kernels
}  // namespace caffe
