#include "kernels/cpu/tiled/tile_plan.hpp"

#include <algorithm>

#include "base/threads.hpp"
#include "kernels/cpu/product/product_tasks.hpp"

namespace caffe::kernels::cpu {
namespace {

constexpr int64_t kTileFloats = 48 * 1024;
// A product reads its left factor once for each block of channels.
constexpr int64_t kFewestChannels = 64;
constexpr int64_t kMostChannels = kBlockFloats / kMostDepth;
static_assert(kMostChannels + kLineFloats <= PixelBuffer::kMostChannels);
constexpr int64_t kTilesPerThread = 4;
// Threads divide the rows if no more than one in so many is then computed twice.
constexpr int64_t kRowsForEachRepeat = 32;

Span ColumnsUnder(const PoolingAxis& windows) {
  const int64_t end = windows.Start(RoundUp(windows.output, kWindowsAtOnce) - 1) + windows.kernel;
  return {std::min<int64_t>(windows.Start(0), 0), std::max(end, windows.input)};
}

}  // namespace

TilePlan::TilePlan(const Shape& between, const PoolingGeometry& windows)
    : rows_(windows.rows),
      columns_(ColumnsUnder(windows.columns)),
      images_(between[0]),
      channels_(between[1]),
      panels_(std::max<int64_t>((channels_ + PanelWidth() - kLineFloats) / PanelWidth(), 1)),
      threads_(PartCount(between.count(), 16)) {
  const int64_t fitting = kTileFloats / ((rows_.kernel + rows_.stride) * columns_.size());
  blocks_ = CeilDivide(panels_, std::clamp(fitting, PanelWidth(), kMostChannels) / PanelWidth());
  DivideAmongThreads();
  const int64_t widest = blocks_ == 1 ? channels_
                                      : std::max(CeilDivide(panels_, blocks_) * PanelWidth(),
                                                 Block(blocks_ - 1).size());
  pixel_pitch_ = RoundUp(widest, kLineFloats);
  const int64_t band_rows = CeilDivide(rows_.output, bands_);
  const int64_t rows_that_fit =
      std::max<int64_t>((kTileFloats / row_pitch() - rows_.kernel) / rows_.stride + 1, 1);
  const int64_t to_balance =
      threads_ == 1 ? 1 : CeilDivide(threads_ * kTilesPerThread, images_ * bands_ * blocks_);
  steps_ = std::min(std::max(CeilDivide(band_rows, rows_that_fit), to_balance), band_rows);
  most_input_rows_ =
      std::min((CeilDivide(band_rows, steps_) - 1) * rows_.stride + rows_.kernel, rows_.input);
}

void TilePlan::DivideAmongThreads() {
  const int64_t each = CeilDivide(threads_, images_);
  const int64_t rows_twice = (each - 1) * (rows_.kernel - rows_.stride);
  if (rows_twice * kRowsForEachRepeat > rows_.input) {
    const int64_t wanted = std::min(each * kTilesPerThread, channels_ / kFewestChannels);
    blocks_ = std::min(RoundUp(std::max(blocks_, wanted), each), panels_);
    bands_ = CeilDivide(each, blocks_);
  } else {
    bands_ = each;
  }
  bands_ = std::min(bands_, rows_.output);
}

ImagePart TilePlan::At(int64_t index) const {
  const int64_t band = index / (steps_ * blocks_);
  return {band / bands_,
          Span{0, rows_.output}.Piece(band % bands_, bands_).Piece(index % steps_, steps_),
          Block(index / steps_ % blocks_)};
}

Span TilePlan::InputRows(Span rows) const {
  const int64_t first = std::min(rows_.First(rows.begin), rows_.input);
  return {first, std::max(rows_.Last(rows.end - 1), first)};
}

Span TilePlan::Block(int64_t index) const {
  const Span panels = Span{0, panels_}.Piece(index, blocks_);
  return {panels.begin * PanelWidth(),
          panels.end == panels_ ? channels_ : panels.end * PanelWidth()};
}

}  // namespace caffe::kernels::cpu
