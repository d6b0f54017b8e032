#pragma once

#include "kernels/context.hpp"
#include "kernels/cpu/block_product.hpp"
#include "kernels/cpu/finish.hpp"
#include "kernels/cpu/matrix_view.hpp"

namespace caffe::kernels::cpu {

// The right factor of a product.
//
// Unless it comes packed, it is packed a block at a time, as it is needed, from wherever it lies.
// That costs about as much as six more rows of the left factor. Both ways give the same bits.
struct RightFactor {
  MatrixView view;
  Words words = Words::kFloats;  // Of both factors.
  bool packed = false;           // As PackPanels lays it out, whatever strides `view` has.
};

// result = finish(a b), on all threads. No size is 0, and the result's columns are contiguous.
void MultiplyViews(const Context& context, const MatrixView& a, const RightFactor& b,
                   const MatrixView& result, const Finish& finish = {});

// What that takes from the context, if b is not packed.
size_t ProductScratchBytes(int64_t rows, int64_t columns, int64_t depth, bool finishes = false);

}  // namespace caffe::kernels::cpu
