#pragma once

#include "kernels/cpu/product/product_tasks.hpp"

namespace caffe::kernels::cpu {

// The blocks of a product's right factor, as one thread reads them.
class RightBlocks {
 public:
  struct Block {
    Span columns;
    Span depth;
  };

  RightBlocks(const Context& context, const RightFactor& b);

  // They hold until the next call.
  PackedPanels Panels(const Block& block);
  // None, unless the block lies in runs.
  UpcomingLines Lines(const Block& block);

 private:
  Gathered Gather(const Block& block);
  PackedPanels InPlace(const Block& block) const;

  const RightFactor& b_;
  Tensor scratch_;
  Shape listed_;  // Of the packed block that `lines_` is for: its panels, and the lines of each.
  int64_t rows_[kMostDepth];
  int64_t columns_[kMostBlockColumns];
  int64_t lines_[2 * kBlockFloats / kLineFloats + kMostFetches];
};

}  // namespace caffe::kernels::cpu
