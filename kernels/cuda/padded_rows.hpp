#pragma once

#include "kernels/cuda/blocks/block.hpp"
#include "kernels/cuda/held.hpp"

namespace caffe::kernels::cuda {

// A matrix whose rows each start at a multiple of 16 bytes, as tensor cores and packs need. So it
// has gaps, unless its rows fill packs of bfloat16.
inline Tensor EmptyPaddedRows(const Context& context, int64_t rows, int64_t columns,
                              ElementType type) {
  const int64_t pitch = PiecesOf(columns, kNarrowWidth) * kNarrowWidth;
  return context.Empty({rows, pitch}, type).Slice(1, 0, columns);
}

}  // namespace caffe::kernels::cuda
