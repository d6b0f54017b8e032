#pragma once

#include "base/function_ref.hpp"
#include "kernels/context.hpp"
#include "kernels/cpu/finish.hpp"
#include "kernels/cpu/partition.hpp"
#include "kernels/cpu/product/block_product.hpp"
#include "kernels/cpu/product/matrix_view.hpp"

namespace caffe::kernels::cpu {

// The right factor of a product.
//
// Unless it comes packed, it is packed a block at a time, as it is needed, from wherever it lies.
// That costs about as much as six more rows of the left factor. In a fixed order, both ways give
// the same bits.
struct RightFactor {
  MatrixView view;
  Words words = Words::kFloats;  // Of both factors.
  bool packed = false;           // As PackPanels lays it out, whatever strides `view` has.
};

// Whether the order of each sum is fixed by the depth alone, or may suit the threads and the
// strides.
enum class Order { kFixed, kAny };

// What is known of the left factor's zeros, whose products are then skipped. Its rows come in
// bands.
struct LeftZeros {
  int64_t band_rows;
  FunctionRef<bool(int64_t band, Span depth)> fill;  // Whether the band has only zeros there.
};

// finish(a b), on all threads, with the rows of the result at `result_rows`. No size is 0.
void MultiplyViews(const Context& context, const MatrixView& a, const RightFactor& b,
                   const Finish& finish, const Axes& result_rows, Order order,
                   const LeftZeros* zeros = nullptr);

// result = a b, in any order. The result's columns are contiguous.
inline void MultiplyViews(const Context& context, const MatrixView& a, const RightFactor& b,
                          const MatrixView& result) {
  MultiplyViews(context, a, b, {result.data}, result.rows, Order::kAny);
}

// What those take from the context, if b is not packed and the result is floats.
size_t ProductScratchBytes(int64_t rows, int64_t columns, int64_t depth, Order order = Order::kAny);

}  // namespace caffe::kernels::cpu
