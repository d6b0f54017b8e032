#include "kernels/cpu/product/right_blocks.hpp"

#include <algorithm>
#include <utility>

namespace caffe::kernels::cpu {

RightBlocks::RightBlocks(const Context& context, const RightFactor& b)
    : b_(b), scratch_(b.packed ? Tensor() : context.Empty({kBlockFloats}, ElementType::kFloat32)) {}

PackedPanels RightBlocks::Panels(const Block& block) {
  if (b_.packed) {
    return InPlace(block);
  }
  PackPanels(Gather(block), scratch_.data<float>());
  return {scratch_.data<float>(), block.depth.size()};
}

UpcomingLines RightBlocks::Lines(const Block& block) {
  if (block.columns.size() == 0) {
    return {};
  }
  if (b_.packed) {
    const PackedPanels panels = InPlace(block);
    const int64_t width = PanelWidth();
    const Shape shape = {CeilDivide(block.columns.size(), width),
                         CeilDivide(block.depth.size() * width, kLineFloats)};
    if (std::exchange(listed_, shape) != shape) {
      Axes(shape[0], width * panels.depth)
          .Then(shape[1], kLineFloats)
          .Offsets(0, shape.count(), lines_);
      std::fill_n(lines_ + shape.count(), kMostFetches, 0);
    }
    return {panels.data, lines_, shape[0] * shape[1]};
  }
  if (!b_.view.rows.contiguous() && !b_.view.columns.contiguous()) {
    return {};
  }
  Gathered b = Gather(block);
  if (b_.view.rows.contiguous()) {
    b = {b.data, b.column_offsets, b.columns, b.row_offsets, b.rows};
  }
  int64_t* line = lines_;
  for (int64_t run = 0; run < b.rows && b.columns >= kLineFloats; ++run) {
    for (int64_t i = 0, start = b.row_offsets[run]; i < b.columns; i += kLineFloats) {
      *line++ = start + i;
    }
  }
  std::fill_n(line, kMostFetches, 0);
  return {b.data + b.column_offsets[0], lines_, line - lines_};
}

Gathered RightBlocks::Gather(const Block& block) {
  b_.view.rows.Offsets(block.depth.begin, block.depth.size(), rows_);
  b_.view.columns.Offsets(block.columns.begin, block.columns.size(), columns_);
  return {b_.view.data, rows_, block.depth.size(), columns_, block.columns.size()};
}

PackedPanels RightBlocks::InPlace(const Block& block) const {
  const int64_t depth = b_.view.rows.count();
  return {b_.view.data + block.columns.begin * depth + block.depth.begin * PanelWidth(), depth};
}

}  // namespace caffe::kernels::cpu
