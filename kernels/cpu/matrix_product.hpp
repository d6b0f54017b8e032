#pragma once

#include "kernels/context.hpp"
#include "kernels/cpu/finish.hpp"
#include "kernels/cpu/matrix_view.hpp"

namespace caffe::kernels::cpu {

// result = finish(a b), on all threads. No size is 0, and the result's columns are contiguous.
//
// `b` is packed a block at a time, as it is needed, from wherever it lies. That costs about as
// much as four more rows of `a`, and means that weights are held once, in Caffe's layout.
void MultiplyViews(const Context& context, const MatrixView& a, const MatrixView& b,
                   const MatrixView& result, const Finish& finish = {});

}  // namespace caffe::kernels::cpu
